// Needles on scales. A try's come from the server; with no target they are the moment's F3 and hiss.

import { clamp } from "../curves.js";
import { byId, html, percent, setAttributes, setText } from "../dom.js";

const F3_HZ = [1400, 3200]; // for a voice of scale 1
const CENTROID_HZ = [2500, 7000];

const along = ([low, high], value) => (value ? clamp((value - low) / (high - low), 0, 1) : null);
const hertz = (value) => `${Math.round(value / 50) * 50} Hz`;

/** A moment's measures in the server's form, with no band, since nothing is judged. */
export function measuresOf(moment) {
  const [f3, centroid] = [moment?.formants?.[2], moment?.centroid];
  const kilohertz = (value) => (value / 1000).toFixed(1);
  const hiss = centroid && `centre ${kilohertz(centroid)}, peak ${kilohertz(moment.peak)} kHz`;
  const scaledF3 = f3 / moment?.scale;
  return [
    { name: "F3", low: "like “r”", high: "like “ee”", value: along(F3_HZ, scaledF3), text: f3 && hertz(f3) },
    { name: "Hiss", low: "like “sh”", high: "like “s”", value: along(CENTROID_HZ, centroid), text: hiss },
  ];
}

export class Gauges {
  #rows = [];
  #names = null;

  /** A gauge with no value keeps its needle, faded, where it was. */
  show(gauges) {
    const names = JSON.stringify(gauges.map(({ name, low, high }) => [name, low, high]));
    if (names !== this.#names) {
      [this.#names, this.#rows] = [names, gauges.map((gauge) => new Gauge(gauge))];
      byId("gauges").replaceChildren(...this.#rows.map((row) => row.element));
    }
    gauges.forEach((gauge, i) => this.#rows[i].show(gauge));
  }

  /** Nothing stays from before. */
  showAnew(gauges) {
    this.#names = null;
    this.show(gauges);
  }
}

class Gauge {
  #text = html("span", { class: "quiet" });
  #band = html("span", { class: "band", hidden: "" });
  #needle = html("span", { class: "needle", hidden: "" });
  #scale;

  constructor({ name, low, high }) {
    this.#scale = html("div", { class: "scale", role: "meter", "aria-label": name }, this.#band, this.#needle);
    const ends = html("p", { class: "ends quiet" }, html("span", {}, low), html("span", {}, high));
    const title = html("p", { class: "ends" }, html("strong", {}, name), this.#text);
    this.element = html("div", { class: "gauge" }, title, this.#scale, ends);
  }

  show({ value, band, text }) {
    if (band) {
      this.#band.hidden = false;
      Object.assign(this.#band.style, { left: percent(band[0]), width: percent(band[1] - band[0]) });
    }
    this.#needle.classList.toggle("resting", value === null);
    if (value === null) return;
    this.#needle.hidden = false;
    this.#needle.style.translate = percent(value);
    setText(this.#text, text ?? "");
    setAttributes(this.#scale, { "aria-valuenow": Math.round(100 * value), "aria-valuetext": text ?? "" });
  }
}
