// Choosing the speaker by hand, and pausing learning. The controls show what the daemon reports.

import { byId, html } from "../dom.js";
import { tell } from "./dialog.js";

export class Overrides {
  #link;
  #names = [];
  #status = { speaker: null, paused: false };
  #shown = "";

  constructor(link) {
    this.#link = link;
    link.on("people", ({ people }) => this.#show(people.map(({ name }) => name), this.#status));
    link.on("status", (status) => this.#show(this.#names, status));
    byId("chosen-speaker").onchange = ({ target }) => this.#override({ speaker: target.value || null });
    byId("pause-learning").onchange = ({ target }) => this.#override({ adapt: !target.checked });
  }

  async #override(change) {
    try {
      this.#show(this.#names, await this.#link.ask({ type: "Override", ...change }));
    } catch (error) {
      this.#shown = "";
      this.#show(this.#names, this.#status);
      await tell("Nothing has changed", error);
    }
  }

  /** The controls are touched only when something has changed, so that an open menu stays open. */
  #show(names, { speaker, paused }) {
    [this.#names, this.#status] = [names, { speaker, paused }];
    const state = JSON.stringify([names, speaker, paused]);
    if (state === this.#shown) return;
    this.#shown = state;
    const choices = [...new Set([...names, speaker])].filter(Boolean);
    const options = choices.map((name) => html("option", { value: name }, name));
    byId("chosen-speaker").replaceChildren(html("option", { value: "" }, "Recognise by voice"), ...options);
    byId("chosen-speaker").value = speaker ?? "";
    byId("pause-learning").checked = paused;
  }
}
