// Which moment the picture shows: the present, a frozen one, one of a replay, or the judged sound of the last try.

import { byId, setText } from "../dom.js";
import { Mouth } from "../mouth/mouth.js";
import { Moments } from "./moments.js";

const FRAMES_PER_SECOND = 100;
const STATE_NAMES = { frozen: "Frozen", replay: "Replay", try: "Last try", live: "" };

export class Picture {
  #moments;
  #mouth;
  #frozen = null; // the moments that the slider runs over
  #playing = null; // a try's `moments`, its `sound`, and when that `started` on the audio clock
  #audio = null;
  #attempt = null; // the `try` message whose judged sound is shown between tries

  constructor(link, model) {
    this.#moments = new Moments(link);
    this.#mouth = new Mouth(model);
    byId("freeze").onclick = () => (this.#frozen ? this.goLive() : this.#freeze());
  }

  aim(pose) {
    this.#mouth.aim(pose);
  }

  /** Show this try whenever nobody is speaking, or with null the resting mouth. */
  restOn(attempt) {
    this.#attempt = attempt;
  }

  /** Play the result of a `Replay` request, with the mouth in step. */
  async play({ wav, moments }) {
    this.#audio ??= new AudioContext();
    const bytes = Uint8Array.from(atob(wav), (character) => character.charCodeAt(0));
    const sound = new AudioBufferSourceNode(this.#audio, { buffer: await this.#audio.decodeAudioData(bytes.buffer) });
    this.goLive();
    sound.connect(this.#audio.destination);
    sound.start();
    this.#playing = { moments, sound, started: this.#audio.currentTime };
  }

  goLive() {
    this.#playing?.sound.stop();
    [this.#playing, this.#frozen] = [null, null];
  }

  /** Gives the moment that it drew, the moments around it, and the voice's scale. */
  draw(now) {
    const { state, moments, moment } = this.#choose(now);
    this.#mouth.draw(now, moment);
    this.#showState(state, moments);
    return { moment, moments, scale: moment?.scale ?? this.#moments.scale };
  }

  #choose(now) {
    const at = (state, moments, index) => ({ state, moments, index, moment: moments[index] });
    if (this.#playing && this.#playedFrames() >= this.#playing.moments.length) this.#playing = null;
    if (this.#frozen) return at("frozen", this.#frozen, byId("moment").valueAsNumber);
    if (this.#playing) return at("replay", this.#playing.moments, this.#playedFrames());
    const moment = this.#moments.present(now);
    if (this.#attempt && moment?.state !== "tracked") return at("try", this.#attempt.moments, this.#attempt.place);
    return { state: "live", moments: this.#moments.speech, moment };
  }

  #playedFrames() {
    const seconds = this.#audio.currentTime - this.#audio.outputLatency - this.#playing.started;
    return Math.max(0, Math.round(seconds * FRAMES_PER_SECOND));
  }

  #freeze() {
    const { moments, index = this.#moments.indexToFreeze() } = this.#choose(performance.now());
    this.goLive();
    this.#frozen = [...moments];
    Object.assign(byId("moment"), { max: moments.length - 1, value: index, disabled: false });
    byId("moment").focus({ preventScroll: true });
  }

  #showState(state, moments) {
    if (byId("freeze").disabled !== !moments.length) byId("freeze").disabled = !moments.length;
    if (byId("side-panel").dataset.state === state) return;
    byId("side-panel").dataset.state = state;
    byId("moment").disabled = !this.#frozen;
    setText(byId("freeze-words"), this.#frozen ? "Go live" : "Freeze");
    setText(byId("picture-state"), STATE_NAMES[state]);
  }
}
