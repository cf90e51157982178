// The list of people, and what can be done with each.

import { byId, html, sentence, setText } from "../dom.js";
import { confirm, nameField, paragraph, tell } from "./dialog.js";
import { calibrate, enrol } from "./enrolment.js";
import { showRecordings } from "./recordings.js";

const OTHER_REFERENCE = "the daemon uses another reference; start “tractd ui” with the same --reference";

export class People {
  #link;
  #calibration;
  #beforeRecording;
  #offer = null;
  #latestFrame = null;
  #shown = "";

  constructor(link, calibration, beforeRecording) {
    [this.#link, this.#calibration, this.#beforeRecording] = [link, calibration, beforeRecording];
    link.on("people", (message) => this.#show(message));
    link.on("articulation", (frame) => (this.#latestFrame = frame));
    byId("enrol").onclick = () => {
      beforeRecording();
      enrol(link, this.#offer);
    };
  }

  #show({ people, offer, error }) {
    this.#offer = offer;
    const empty = people.length ? "" : "Nobody is enrolled yet. The picture works without, but fits better with it.";
    setText(byId("people-note"), error ? sentence(error) : empty);
    const state = JSON.stringify(people, ["name", "token", "enrolments", "calibrations", "adapted"]);
    if (this.#shown === state) return;
    this.#shown = state;
    const focused = document.activeElement.getAttribute("aria-label");
    byId("people").replaceChildren(...people.map((person) => this.#row(person)));
    if (focused) refocus(focused);
  }

  #row({ name, token, enrolments, calibrations, adapted }) {
    const facts = [enrolments && "enrolled", calibrations && "calibrated", adapted && "adapted"].filter(Boolean);
    const action = (verb, act) => {
      const label = `${verb} ${name}`;
      return html("button", { "aria-label": label, onclick: () => act().then(() => refocus(label)) }, verb);
    };
    return html(
      "li",
      { class: "row" },
      html("span", { class: "person" }, html("strong", {}, name), html("span", { class: "quiet" }, facts.join(", "))),
      action("Calibrate", () => this.#calibrate({ name, token })),
      action("Recordings", () => showRecordings(this.#link, name, this.#calibration.prompts)),
      action("Rename", () => this.#rename(name)),
      action("Reset", () => this.#reset(name)),
      action("Forget", () => this.#forget(name)),
    );
  }

  #calibrate(person) {
    const { channels, prompts } = this.#calibration;
    const running = this.#latestFrame ? Object.keys(this.#latestFrame.params) : channels;
    const isSame = String(running.toSorted()) === String(channels.toSorted());
    if (!isSame) return tell(`Calibrate ${person.name}`, new Error(OTHER_REFERENCE));
    this.#beforeRecording();
    return calibrate(this.#link, person, prompts);
  }

  #rename(name) {
    const { input, field } = nameField(name);
    return this.#confirm("Rename", name, [field], () => ({ new_name: input.value }));
  }

  #reset(name) {
    const box = html("input", { type: "checkbox" });
    const about = paragraph("This drops what was learned from overheard speech. The enrolment stays.");
    const content = [about, html("label", {}, box, " Drop the calibration too")];
    return this.#confirm("Reset", name, content, () => ({ calibration: box.checked }));
  }

  #forget(name) {
    const about = paragraph("This erases their recordings, their practice and all that was learned, for good.");
    return this.#confirm("Forget", name, [about]);
  }

  #confirm(type, name, content, details = () => ({})) {
    const act = () => this.#link.ask({ type, name, ...details() });
    const labels = type === "Forget" ? ["Cancel", type] : [type, "Cancel"]; // a stray Enter must erase nobody
    return confirm(`${type} ${name}`, content, labels, act);
  }
}

/** The list is made anew at each change, which would otherwise lose the keyboard's place in it. */
function refocus(label) {
  if (document.activeElement.checkVisibility() && document.activeElement !== document.body) return;
  const buttons = [...byId("people").querySelectorAll("button")];
  (buttons.find((button) => button.getAttribute("aria-label") === label) ?? byId("enrol")).focus();
}
