// What the voice has just done. A moment is an `articulation` message, with its pose and its frame's features.

const STALE_MS = 500; // with no frame for this long, the input has gone
const KEPT_MOMENTS = 240; // about four seconds, since the server gives a pose to some 60 frames a second
const WAITING_FRAMES = 50; // features come before their articulation, by no more than this
const STEADYING_FRAMES = 5; // a median over these drops a formant's single slips
const SAME_SOUND_FRAMES = 5; // a gap of up to this does not end a sound

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export class Moments {
  speech = []; // the latest moments of speech, oldest first
  #latest = null;
  #features = [];

  constructor(link) {
    link.on("features", (features) => this.#features.push(features) > WAITING_FRAMES && this.#features.shift());
    link.on("articulation", (frame) => frame.pose && this.#add(frame));
  }

  /** This voice's formants over the reference's. */
  get scale() {
    return this.#latest?.scale ?? 1;
  }

  /** The present moment, or null if nothing is coming in. */
  present(now) {
    return this.#latest && now - this.#latest.at < STALE_MS ? this.#latest : null;
  }

  /** Where in `speech` to freeze: now, or at the latest sound's loudest, since people press after they have spoken. */
  indexToFreeze() {
    const start = this.speech.findLastIndex((moment, i) => !follows(moment, this.speech[i - 1]));
    if (this.#latest === this.speech.at(-1)) return this.speech.length - 1;
    const levels = this.speech.slice(start).map(({ level }) => level);
    return start + Math.max(0, levels.indexOf(Math.max(...levels)));
  }

  #add(frame) {
    const end = this.#features.findLastIndex((features) => features.frame <= frame.frame) + 1;
    const recent = this.#features.slice(Math.max(0, end - STEADYING_FRAMES), end);
    const { voiced, level_db: level, sibilant_centroid: centroid, sibilant_peak: peak } = recent.at(-1) ?? {};
    const isSpeech = frame.state !== "rest";
    const formants = isSpeech && voiced ? steadyFormants(recent) : null;
    const heard = { voiced: isSpeech && voiced, level, formants, centroid, peak };
    this.#latest = { ...frame, ...heard, at: performance.now() };
    if (isSpeech && this.speech.push(this.#latest) > KEPT_MOMENTS) this.speech.shift();
  }
}

function steadyFormants(recent) {
  const found = recent.map(({ formants }) => formants?.slice(0, 3)).filter((hertz) => hertz?.every(Boolean));
  return found.length ? [0, 1, 2].map((n) => median(found.map((hertz) => hertz[n]))) : null;
}

export const follows = (moment, earlier) =>
  moment.stream === earlier?.stream && moment.frame - earlier.frame <= SAME_SOUND_FRAMES;
