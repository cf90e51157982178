// Names for the parts in the side view, each with a line to its part.

import { between } from "../curves.js";
import { setAttributes, svg } from "../dom.js";

// Words in front of the face end at `at`, and words on the skin start there.
const LABELS = [
  { text: "teeth", at: [-70, -26], via: [-58, -26], to: () => [-41, -17] },
  { text: "hard palate", at: [42, -64], via: [18, -64], to: () => [-10, -35.6] },
  { text: "soft palate", at: [42, -46], via: [38, -46], to: ({ velum }) => between([22, -29], [18, -27], velum) },
  { text: "tongue", at: [-38, 46], via: [-32, 46], to: ({ tongue }) => between([-24, 20], tongue[9], 0.3) },
  { text: "vocal folds", at: [-16, 62], via: [-2, 62], to: ({ glottis }) => between(...glottis, 0.4) },
];

export class Labels {
  #marks = LABELS.map(() => ({ leader: svg("polyline"), spot: svg("circle", { r: 0.7 }) }));

  constructor(picture) {
    const label = ({ text, at: [x, y] }, i) => {
      const words = svg("text", { x, y, dx: 1.5 * Math.sign(x), dy: 1.3 }, text);
      return svg("g", { class: x < 0 ? "in-front" : "on-skin" }, words, ...Object.values(this.#marks[i]));
    };
    picture.append(svg("g", { class: "labels" }, ...LABELS.map(label)));
  }

  draw(pose) {
    LABELS.forEach(({ at, via, to }, i) => {
      const [cx, cy] = to(pose);
      setAttributes(this.#marks[i].leader, { points: [at, via, [cx, cy]].join(" ") });
      setAttributes(this.#marks[i].spot, { cx, cy });
    });
  }
}
