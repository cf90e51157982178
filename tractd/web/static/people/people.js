// The list of people, and what can be done with each.

import { byId, html, sentence, setText } from "../dom.js";
import { converse, nameField, paragraph, tell, untilDone } from "./dialog.js";
import { calibrate, enrol } from "./recording.js";

const OTHER_REFERENCE = "the daemon uses another reference; start “tractd ui” with the same --reference";

export class People {
  #link;
  #calibration;
  #latestFrame = null;
  #shown = "";

  constructor(link, calibration) {
    [this.#link, this.#calibration] = [link, calibration];
    link.on("people", (message) => this.#show(message));
    link.on("articulation", (frame) => (this.#latestFrame = frame));
    byId("enrol").onclick = () => enrol(link);
  }

  #show({ people, error }) {
    const empty = people.length ? "" : "Nobody is enrolled yet. The picture works without, but fits better with it.";
    setText(byId("people-note"), error ? sentence(error) : empty);
    if (this.#shown === JSON.stringify(people)) return;
    this.#shown = JSON.stringify(people);
    const focused = document.activeElement.getAttribute("aria-label");
    byId("people").replaceChildren(...people.map((person) => this.#row(person)));
    if (focused) refocus(focused);
  }

  #row({ name, enrolments, calibrations, adapted }) {
    const facts = [enrolments && "enrolled", calibrations && "calibrated", adapted && "adapted"].filter(Boolean);
    const action = (verb, act) => {
      const label = `${verb} ${name}`;
      return html("button", { "aria-label": label, onclick: () => act().then(() => refocus(label)) }, verb);
    };
    return html(
      "li",
      { class: "row" },
      html("span", { class: "person" }, html("strong", {}, name), html("span", { class: "quiet" }, facts.join(", "))),
      action("Calibrate", () => this.#calibrate(name)),
      action("Rename", () => this.#rename(name)),
      action("Reset", () => this.#reset(name)),
      action("Forget", () => this.#forget(name)),
    );
  }

  #calibrate(name) {
    const { channels, prompts } = this.#calibration;
    const running = this.#latestFrame ? Object.keys(this.#latestFrame.params) : channels;
    const isSame = String(running.toSorted()) === String(channels.toSorted());
    return isSame ? calibrate(this.#link, name, prompts) : tell(`Calibrate ${name}`, new Error(OTHER_REFERENCE));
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
    const about = paragraph("This erases their recordings and all that was learned, for good.");
    return this.#confirm("Forget", name, [about]);
  }

  #confirm(type, name, content, details = () => ({})) {
    const act = () => this.#link.ask({ type, name, ...details() });
    const labels = type === "Forget" ? ["Cancel", type] : [type, "Cancel"]; // a stray Enter must erase nobody
    return converse(`${type} ${name}`, () => untilDone(content, labels, act));
  }
}

/** The list is made anew at each change, which would otherwise lose the keyboard's place in it. */
function refocus(label) {
  if (document.activeElement.checkVisibility() && document.activeElement !== document.body) return;
  const buttons = [...byId("people").querySelectorAll("button")];
  (buttons.find((button) => button.getAttribute("aria-label") === label) ?? byId("enrol")).focus();
}
