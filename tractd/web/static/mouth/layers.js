// A picture made of named paths. A path's name is its class, by which `mouth.css` colours it.

import { svg } from "../dom.js";

export class Layers {
  #paths = {};
  #written = new Map(); // an attribute that is set again, even to the same value, is parsed and painted again

  /** `layers` run from the back to the front. Each is a name, or `{ name: [the names that show only within it] }`. */
  constructor(picture, layers) {
    const id = (name) => `${picture.id}-${name}`;
    const path = (name) => (this.#paths[name] = svg("path", { id: id(name), class: name }));
    const elements = layers.map((layer) => {
      if (typeof layer === "string") return path(layer);
      const [[within, names]] = Object.entries(layer);
      const clip = svg("clipPath", { id: id(`${names[0]}-clip`) }, svg("use", { href: `#${id(within)}` }));
      return svg("g", { "clip-path": `url(#${clip.id})` }, clip, ...names.map(path));
    });
    picture.prepend(...elements);
  }

  fade(name, opacity) {
    this.#write(name, "opacity", opacity.toFixed(2));
  }

  set(paths) {
    for (const [name, d] of Object.entries(paths)) this.#write(name, "d", d);
  }

  #write(name, attribute, value) {
    if (this.#written.get(`${name} ${attribute}`) === value) return;
    this.#written.set(`${name} ${attribute}`, value);
    this.#paths[name].setAttribute(attribute, value);
  }
}
