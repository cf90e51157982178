// The head from the side.

import { movingParts, targetEdges } from "./anatomy.js";
import { fixedParts } from "./head.js";
import { Labels } from "./labels.js";
import { Layers } from "./layers.js";
import { signs, voicing } from "./signs.js";

const LAYERS = [
  "far-lips", "cavity", "side-teeth",
  "jaw", { jaw: ["jaw-shade", "lower-red", "front-lining"] }, "floor",
  "tongue", { tongue: ["doubt", "tongue-skin", "fibres"] }, "epiglottis", "hyoid", "gum", "jawbone", "lower-tooth",
  "head", { head: ["head-shade", "upper-red", "back-lining", "nose", "nasal-passage"] },
  "port", "conchae", "spine", "eye", "brow",
  "palate", "palate-bone", "upper-tooth", "folds",
  "tip-contact", "back-contact", "lip-contact", "teeth-contact", "nasal-air", "lateral-air", "friction", "voicing",
  "target-casing", "target",
];

export class SideView {
  #tract;
  #layers;
  #labels;

  /** `tract` has the model's `wall`, and the `roof` of the mouth. */
  constructor(picture, tract) {
    this.#tract = tract;
    this.#layers = new Layers(picture, LAYERS);
    this.#layers.set({ ...fixedParts(tract), doubt: "M-60,-50H50V60H-60Z" });
    this.#labels = new Labels(picture);
  }

  draw(pose) {
    this.#layers.set(movingParts(pose, this.#tract));
    for (const [name, [path, opacity]] of Object.entries(signs(pose))) {
      this.#layers.set({ [name]: opacity > 0.01 ? path : "" });
      this.#layers.fade(name, opacity);
    }
    this.#layers.set({ voicing: voicing(pose) });
    this.#labels.draw(pose);
  }

  /** Both run from 0 to 1. The tongue's colour drains with the estimate's doubt. */
  shade(doubt, voiced) {
    this.#layers.fade("voicing", voiced);
    this.#layers.fade("doubt", 0.7 * doubt);
  }

  aim(pose) {
    const edges = pose ? targetEdges(pose) : "";
    this.#layers.set({ "target-casing": edges, target: edges });
  }
}
