// Which moment the picture shows: the present, a frozen one, or one of a try that is being played.

import { byId, setText } from "../dom.js";
import { Mouth } from "../mouth/mouth.js";
import { Moments } from "./moments.js";

const FRAMES_PER_SECOND = 100;

export class Picture {
  #moments;
  #mouth;
  #frozen = null; // the moments that the slider runs over
  #playing = null; // a try's `frames`, its `sound`, and when that `started` on the audio clock
  #audio = null;
  #judgedTime = null;

  constructor(link, model) {
    this.#moments = new Moments(link);
    this.#mouth = new Mouth(model);
    link.on("try", ({ time }) => (this.#judgedTime = time));
    byId("freeze").onclick = () => (this.#frozen ? this.goLive() : this.#freeze());
  }

  aim(pose) {
    this.#mouth.aim(pose);
  }

  /** Play the result of a `Replay` request, with the mouth in step. */
  async play({ wav, frames }) {
    this.#audio ??= new AudioContext();
    const bytes = Uint8Array.from(atob(wav), (character) => character.charCodeAt(0));
    const sound = new AudioBufferSourceNode(this.#audio, { buffer: await this.#audio.decodeAudioData(bytes.buffer) });
    this.goLive();
    sound.connect(this.#audio.destination);
    sound.start();
    this.#playing = { frames, sound, started: this.#audio.currentTime };
  }

  goLive() {
    this.#playing?.sound.stop();
    [this.#playing, this.#frozen] = [null, null];
  }

  /** Gives the moment that it drew, the moments around it, and the voice's scale. */
  draw(now) {
    if (this.#playing && this.#playedFrames() >= this.#playing.frames.length) this.#playing = null;
    const moments = this.#frozen ?? this.#playing?.frames ?? this.#moments.speech;
    const index = this.#frozen ? byId("moment").valueAsNumber : this.#playing && this.#playedFrames();
    const moment = index === null ? this.#moments.present(now) : moments[index];
    this.#mouth.draw(now, moment);
    this.#showState(moments);
    return { moment, moments, scale: moment?.scale ?? this.#moments.scale };
  }

  #playedFrames() {
    const seconds = this.#audio.currentTime - this.#audio.outputLatency - this.#playing.started;
    return Math.max(0, Math.round(seconds * FRAMES_PER_SECOND));
  }

  /** People reach for the button after they have spoken, so this goes back to the sound that was judged. */
  #freeze() {
    const moments = this.#playing?.frames ?? this.#moments.speech;
    const index = this.#playing ? this.#playedFrames() : this.#moments.indexToFreeze(this.#judgedTime);
    this.goLive();
    this.#frozen = [...moments];
    Object.assign(byId("moment"), { max: moments.length - 1, value: index, disabled: false });
    byId("moment").focus({ preventScroll: true });
  }

  #showState(moments) {
    const state = this.#frozen ? "frozen" : this.#playing ? "replay" : "live";
    if (byId("freeze").disabled !== !moments.length) byId("freeze").disabled = !moments.length;
    if (byId("side-panel").dataset.state === state) return;
    byId("side-panel").dataset.state = state;
    byId("moment").disabled = !this.#frozen;
    setText(byId("freeze-words"), this.#frozen ? "Go live" : "Freeze");
    setText(byId("picture-state"), { frozen: "Frozen", replay: "Replay", live: "" }[state]);
  }
}
