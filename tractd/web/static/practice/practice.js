// Practice: asks the server for a target, and shows what it says of each try. Nothing is judged here.

import { byId, html, sentence } from "../dom.js";
import { confirm, nameField, paragraph, tell } from "../people/dialog.js";
import { Gauges, measuresOf } from "./gauges.js";
import { Picture } from "./picture.js";
import { Progress } from "./progress.js";
import { NEW_TARGET, Targets } from "./targets.js";
import { showVerdict } from "./verdict.js";
import { VowelChart } from "./vowel-chart.js";

const NO_SESSION = { own_targets: [], kept: [], session: { tries: 0, matches: 0, unsure: 0 } };
const NOTHING_HEARD = { isHearing: false, attempt: null, remark: null };

export class Practice {
  #link;
  #picture;
  #targets;
  #chart;
  #progress;
  #gauges = new Gauges();
  #state = NO_SESSION; // the server's `practice` message
  #chosen = JSON.parse(sessionStorage.getItem("practice")) ?? { key: null, person: null }; // outlasts a reload
  #choosing = Promise.resolve();
  #heard = NOTHING_HEARD;
  #scale = null; // by which the server judges this voice
  #referenceScale;
  #names = [];

  constructor(link, model) {
    [this.#link, this.#referenceScale] = [link, model.reference_scale];
    this.#picture = new Picture(link, model);
    this.#targets = new Targets(model.targets, (key) => this.#choose({ key }));
    this.#chart = new VowelChart(model.targets);
    this.#progress = new Progress(link, (which) => this.#replay(which));
    link.on("connected", () => (this.#choosing = this.#resume()));
    link.on("practice", (state) => this.#follow(state));
    link.on("gauges", (reading) => this.#showGauges(reading));
    link.on("try", (attempt) => this.#judged(attempt));
    link.on("ignored", ({ reason }) => this.#show({ isHearing: false, remark: `Not counted: ${reason}` }));
    link.on("people", ({ people }) => {
      this.#names = people.map(({ name }) => name);
      this.#targets.showPeople(this.#names, this.#chosen.person);
    });
    byId("learner").onchange = ({ target }) => this.#choose({ person: target.value || null });
    byId("stop").onclick = () => this.stop();
    byId("replay").onclick = () => this.#replay({ attempt: this.#heard.attempt.id });
    byId("hear-target").onclick = () => this.#replay({ target: this.#chosen.key });
    byId("keep").onclick = () => this.#keep(this.#heard.attempt);
    byId("drop-try").onclick = () => this.#dropTry(this.#heard.attempt);
    byId("remove-target").onclick = () => this.#remove(this.#target);
    this.#show();
  }

  draw(now) {
    const { moment, moments, scale } = this.#picture.draw(now);
    this.#chart.draw(moment, moments, this.#scale ?? scale * this.#referenceScale);
    if (!this.#chosen.key) this.#gauges.show(measuresOf(moment));
  }

  stop() {
    this.#choose({ key: null });
  }

  get #target() {
    return this.#targets.find(this.#chosen.key);
  }

  #aim({ key, person }) {
    return this.#link.ask({ type: "ChooseTarget", target: key === NEW_TARGET ? null : key, person, listen: key === NEW_TARGET });
  }

  /** Each choice waits for the answer to the one before, or it would undo it. */
  #choose(change) {
    this.#choosing = this.#choosing.then(() => this.#change(change));
  }

  async #change(change) {
    const isSame = Object.entries(change).every(([name, value]) => this.#chosen[name] === value);
    if (isSame) return;
    const isAnothers = "person" in change && this.#target?.kind === "own";
    this.#picture.goLive();
    await this.#aim({ ...this.#chosen, ...(isAnothers && { key: null }), ...change }).catch((error) => {
      this.#targets.showPeople([], null); // so that the menu is put back
      tell("Nothing has changed", error);
    });
  }

  /** A new connection is a new session, in which the person or their target may be gone. */
  async #resume() {
    const { key, person } = this.#chosen;
    this.#show(NOTHING_HEARD);
    for (const choice of [{ key, person }, { key: null, person }, { key: null, person: null }]) {
      if (await this.#aim(choice).then(() => true, () => false)) return;
    }
  }

  #follow(state) {
    const chosen = { key: state.target ?? (state.listen ? NEW_TARGET : null), person: state.person };
    const isNew = chosen.key !== this.#chosen.key || chosen.person !== this.#chosen.person;
    [this.#state, this.#chosen] = [state, chosen];
    sessionStorage.setItem("practice", JSON.stringify(chosen));
    this.#targets.show(chosen.key, state.own_targets);
    this.#targets.showPeople(this.#names, chosen.person);
    this.#picture.aim(this.#target?.pose);
    this.#chart.aim(this.#target);
    this.#progress.follow(state);
    if (isNew) {
      this.#scale = null;
      this.#gauges.show([]);
    }
    this.#show(isNew ? NOTHING_HEARD : {});
  }

  #showGauges({ active, gauges, scale }) {
    this.#scale = scale ?? this.#scale;
    if (active) this.#gauges.show(gauges);
    else if (this.#heard.attempt) this.#gauges.showAnew(this.#heard.attempt.gauges);
    this.#show(active ? { isHearing: true, remark: null } : { isHearing: false });
  }

  #judged(attempt) {
    if (attempt.target !== (this.#target?.key ?? null)) return;
    this.#gauges.showAnew(attempt.gauges);
    this.#chart.mark(attempt.formants);
    this.#show({ ...NOTHING_HEARD, attempt });
  }

  #show(change = {}) {
    this.#heard = { ...this.#heard, ...change };
    const [target, isListening, { attempt }] = [this.#target, Boolean(this.#chosen.key), this.#heard];
    showVerdict({ state: this.#state, target, isListening, ...this.#heard });
    if (!attempt) this.#chart.mark(null);
    this.#picture.restOn(this.#heard.isHearing ? null : attempt);
    byId("replay").disabled = byId("keep").disabled = !attempt;
    byId("drop-try").disabled = !attempt?.target;
    byId("stop").disabled = !isListening;
    byId("hear-target").hidden = !target?.has_audio;
    byId("remove-target").hidden = target?.kind !== "own";
    byId("gauge-note").hidden = !isListening;
  }

  async #replay(which) {
    try {
      await this.#picture.play(await this.#link.ask({ type: "Replay", ...which }));
    } catch (error) {
      this.#show({ remark: sentence(error.message) });
    }
  }

  async #dropTry({ id }) {
    try {
      await this.#link.ask({ type: "DropTry", attempt: id });
      if (this.#heard.attempt?.id !== id) return; // the next try has come meanwhile
      this.#gauges.showAnew([]);
      this.#show({ attempt: null, remark: "That try no longer counts." });
    } catch (error) {
      this.#show({ remark: sentence(error.message) });
    }
  }

  async #keep({ id }) {
    const { person } = this.#chosen;
    const { input, field } = nameField(this.#target?.word ? `my ${this.#target.word}` : "", "Name of the target");
    const audio = html("input", { type: "checkbox" });
    const about = person
      ? html("label", {}, audio, ` Store the recording too, with ${person}’s profile`)
      : paragraph("It lasts until this page is closed or reloaded. Choose an enrolled learner to store it.", "quiet");
    const labels = ["Keep as a target", ...(person ? ["Only store the recording"] : []), "Cancel"];
    await confirm("Keep this try", [field, about], labels, async (label) => {
      if (label !== labels[0]) return this.#link.ask({ type: "KeepAudio", attempt: id });
      const request = { type: "KeepTry", attempt: id, label: input.value, audio: audio.checked };
      return this.#aim({ person, ...(await this.#link.ask(request)) });
    });
  }

  #remove({ key, label }) {
    const about = paragraph("This erases the target and its recording. The record of tries stays.");
    return confirm(`Remove ${label}`, [about], ["Cancel", "Remove"], () => this.#link.ask({ type: "DropTarget", key }));
  }
}
