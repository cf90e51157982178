// Both views of the mouth, gliding towards the latest pose at the screen's rate.

import { blend, mix } from "../curves.js";
import { byId } from "../dom.js";
import { FrontView } from "./front-view.js";
import { SideView } from "./side-view.js";

const GLIDE_MS = 12; // hides that frames come in batches, and is short enough for a stop to close
const SETTLED_MS = 10 * GLIDE_MS;
const VOICING_MS = 40;
const DOUBT_MS = 150; // one frame's doubt should not flash

export class Mouth {
  #rest;
  #side;
  #front = new FrontView(byId("front"));
  #shown;
  #goal = { pose: null, since: 0 };
  #doubt = 1;
  #voicing = 0;
  #drawnAt = -Infinity;

  constructor({ tract }) {
    this.#rest = this.#shown = tract.rest;
    this.#side = new SideView(byId("side"), tract);
  }

  /** Lay a target's pose over both views, or none. */
  aim(pose) {
    for (const view of [this.#side, this.#front]) view.aim(pose);
  }

  draw(now, moment) {
    const step = (ms) => 1 - Math.exp((this.#drawnAt - now) / ms);
    const pose = moment?.pose ?? this.#rest;
    if (pose !== this.#goal.pose) this.#goal = { pose, since: now };
    if (this.#drawnAt < this.#goal.since + SETTLED_MS) {
      this.#shown = blend(this.#shown, pose, step(GLIDE_MS));
      for (const view of [this.#side, this.#front]) view.draw(this.#shown);
    }
    this.#doubt = mix(this.#doubt, pose.doubt, step(DOUBT_MS));
    this.#voicing = mix(this.#voicing, moment?.voiced ? 1 : 0, step(VOICING_MS));
    this.#side.shade(this.#doubt, this.#voicing);
    this.#drawnAt = now;
  }
}
