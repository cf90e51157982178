// Who is speaking now, and a timeline of turns with a lane for each voice.

import { byId, html, percent, setText } from "../dom.js";

const SPAN_SECONDS = 60;
const STALE_MS = 1000;
const MOST_STRANGERS = 5; // the latest, each in a lane

export class Speakers {
  #latest = null; // a `speaker` message
  #heardAt = 0;
  #turns = [];
  #openSince = null; // the start of speech that no turn has covered yet
  #people = [];
  #changed = true;

  constructor(link) {
    link.on("speaker", (guess) => {
      if (guess.stream !== this.#latest?.stream) [this.#turns, this.#openSince] = [[], null];
      this.#openSince = guess.speech ? (this.#openSince ?? guess.t) : null;
      this.#turns = this.#turns.filter(({ end }) => end > guess.t - SPAN_SECONDS);
      [this.#latest, this.#heardAt, this.#changed] = [guess, performance.now(), true];
    });
    link.on("turn", (turn) => {
      this.#turns.push(turn);
      this.#openSince = this.#latest?.speech ? turn.end : null;
      this.#changed = true;
    });
    link.on("people", ({ people, error }) => error || this.#follow(people));
  }

  draw(now) {
    if (this.#latest?.speech && now - this.#heardAt > STALE_MS) {
      [this.#latest, this.#openSince, this.#changed] = [{ ...this.#latest, speech: false }, null, true];
    }
    if (!this.#changed) return;
    this.#changed = false;
    this.#drawSpeaker(this.#latest?.speech ? this.#latest : null);
    this.#drawTimeline();
  }

  /** A person's turns take their new name, and go when they are forgotten. A reset changes only their token. */
  #follow(people) {
    const renamed = new Map(
      this.#people.map(({ name, token }) => {
        const now = people.find((one) => one.token === token) ?? people.find((one) => one.name === name);
        return [name, now?.name];
      }),
    );
    const follow = (heard) => (renamed.has(heard.name) ? { ...heard, name: renamed.get(heard.name) } : heard);
    this.#turns = this.#turns.map(follow).filter(({ name }) => name !== undefined);
    this.#latest &&= follow(this.#latest);
    [this.#people, this.#changed] = [people, true];
  }

  /** A message that was on its way may name someone who has gone. */
  #isKnown(name) {
    return this.#people.some((person) => person.name === name);
  }

  /** Until the daemon has a name or a stranger's number, it may be anyone. */
  #drawSpeaker(talking) {
    const name = this.#isKnown(talking?.name) ? talking.name : null;
    const stranger = !name && talking?.voice ? `Speaker ${talking.voice}` : null;
    setText(byId("speaker-name"), talking ? (name ?? stranger ?? "Listening…") : "Nobody");
    setText(byId("confidence"), name ? `${Math.min(Math.round(100 * talking.confidence), 99)}% sure` : "");
    byId("speaker-name").classList.toggle("unnamed", !name);
    byId("not-enrolled").hidden = !stranger;
  }

  #drawTimeline() {
    const now = this.#latest?.t ?? this.#turns.at(-1)?.end;
    const isPlaced = this.#openSince !== null && (this.#latest.name || this.#latest.voice);
    const open = isPlaced ? [{ ...this.#latest, start: this.#openSince, end: now }] : [];
    const turns = [...this.#turns, ...open];
    const bar = (turn) => {
      const element = html("span", { class: open.includes(turn) ? "turn open" : "turn" });
      element.style.right = percent((now - turn.end) / SPAN_SECONDS);
      element.style.width = percent((turn.end - turn.start) / SPAN_SECONDS);
      return element;
    };
    const lane = (label, kind, belongs) => [
      html("span", { class: kind }, ...label),
      html("div", { class: `lane ${kind}` }, ...turns.filter(belongs).map(bar)),
    ];
    const names = [...new Set(turns.map(({ name }) => name))].filter((name) => this.#isKnown(name)).sort();
    const numbered = turns.map(({ voice }) => voice).filter(Boolean);
    const voices = [...new Set(numbered.reverse())].slice(0, MOST_STRANGERS).sort((a, b) => a - b);
    const stranger = (voice) => [`Speaker ${voice} `, html("span", { class: "tag" }, "not enrolled")];
    byId("timeline").replaceChildren(
      ...names.flatMap((name) => lane([name], "named", (turn) => turn.name === name)),
      ...voices.flatMap((voice) => lane(stranger(voice), "unnamed", (turn) => turn.voice === voice)),
      ...lane(["Other speech"], "unnamed", (turn) => !turn.name && !voices.includes(turn.voice)),
    );
  }
}
