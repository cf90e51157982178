// F1 downwards against F2 leftwards, so that it lies as the mouth in the side view does.
// The vowels keep their places, and the axes in hertz slide to fit the speaker.

import { clamp, mean } from "../curves.js";
import { byId, html, percent, setAttributes, svg } from "../dom.js";
import { follows } from "./moments.js";

const F1 = { range: [275, 860], ticks: [300, 400, 600, 800, 1000, 1400] }; // the range is a man's
const F2 = { range: [2750, 760], ticks: [600, 1000, 1500, 2000, 3000, 4000] };
const RIM = ["IY", "AE", "AA", "AO", "OW", "UW"];
const VOWEL_VISEMES = ["aa", "E", "ih", "oh", "ou", "RR"];
const TRAIL_FRAMES = 45;
const DOT_FRAMES = 4;

const along = ({ range: [start, end] }, hertz) => Math.log(hertz / start) / Math.log(end / start);

/** Shares of the chart's width and height. */
const place = ([f1, f2], scale = 1) => [along(F2, f2 / scale), along(F1, f1 / scale)].map((s) => clamp(s, 0.02, 0.98));

const isVowel = ({ formants, visemes }) =>
  formants && VOWEL_VISEMES.reduce((sum, name) => sum + (visemes[name] ?? 0), 0) > 0.5;

export class VowelChart {
  #landmarks = new Map();
  #grid = svg("g", { class: "grid" });
  #trail = svg("path", { class: "trail" });
  #dot = svg("path", { id: "chart-dot" });
  #kept = html("span", { class: "landmark chosen", hidden: "" }, "★");
  #mark = html("span", { id: "chart-mark", hidden: "" });
  #scale = null;

  constructor(targets) {
    const vowels = targets.filter(({ kind }) => kind === "vowel");
    for (const { key, ipa, formants } of vowels) {
      this.#landmarks.set(key, put(html("span", { class: "landmark" }, ipa), formants));
    }
    const rim = RIM.map((key) => place(vowels.find((vowel) => vowel.key === key).formants));
    const unit = (...children) => svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...children);
    byId("chart").append(
      unit(svg("polygon", { points: rim.join(" ") })),
      svg("svg", {}, this.#grid),
      ...this.#landmarks.values(),
      this.#kept,
      this.#mark,
      unit(this.#trail, this.#dot),
    );
  }

  aim(target) {
    for (const [key, landmark] of this.#landmarks) landmark.classList.toggle("chosen", key === target?.key);
    put(this.#kept, target?.kind === "own" ? target.formants : null);
  }

  /** Show where a try was judged, by its formants on a man's scale, or nowhere. */
  mark(formants) {
    put(this.#mark, formants);
  }

  draw(moment, moments, scale) {
    this.#fit(scale);
    const age = ({ stream, frame }) => (stream === moment?.stream ? moment.frame - frame : Infinity);
    const recent = moments.filter((earlier) => age(earlier) >= 0 && age(earlier) < TRAIL_FRAMES && isVowel(earlier));
    const points = recent.map((_, i) => centre(recent.slice(Math.max(0, i + 1 - DOT_FRAMES), i + 1), scale));
    const trail = points.map((point, i) => `${follows(recent[i], recent[i - 1]) ? "L" : "M"}${point}`);
    setAttributes(this.#trail, { d: trail.join("") });
    setAttributes(this.#dot, { d: points.length ? `M${points.at(-1)}h0` : "" });
  }

  #fit(scale) {
    if (Math.abs(scale - this.#scale) < 0.005) return;
    this.#scale = scale;
    const ticks = (axis) =>
      axis.ticks
        .map((hertz) => [String(hertz), along(axis, hertz / scale)])
        .filter(([, share]) => share > 0.17 && share < 0.9)
        .map(([label, share]) => [label, percent(share)]);
    this.#grid.replaceChildren(
      ...ticks(F2).flatMap(([label, x]) => [
        svg("line", { x1: x, x2: x, y2: "100%" }),
        svg("text", { x, y: "100%", dy: 14, "text-anchor": "middle" }, label),
      ]),
      ...ticks(F1).flatMap(([label, y]) => [
        svg("line", { y1: y, y2: y, x2: "100%" }),
        svg("text", { x: "100%", y, dx: 5, dy: 4 }, label),
      ]),
      svg("text", { y: "100%", dy: 14 }, "F2"),
      svg("text", { x: "100%", dx: 5, dy: 9 }, "F1"),
      svg("text", { x: "100%", y: "100%", dx: 5, dy: 14 }, "Hz"),
    );
  }
}

function put(element, formants) {
  element.hidden = !formants;
  if (formants) [element.style.left, element.style.top] = place(formants).map(percent);
  return element;
}

/** The average place of those moments that belong to the same vowel as the last. */
function centre(moments, scale) {
  const same = moments.filter((moment) => follows(moments.at(-1), moment));
  const places = same.map(({ formants }) => place(formants, scale));
  return [0, 1].map((axis) => mean(places.map((point) => point[axis])).toFixed(3));
}
