// The buttons that choose a target, and the menu that says who is practising.

import { byId, html, setAttributes } from "../dom.js";

export const NEW_TARGET = "new"; // no target's key is in lower case
const VOWEL_LETTERS = /[aeiou]+[rwy]?/;

export class Targets {
  #standard;
  #own = [];
  #onChoose;
  #shown = { own: null, people: null };

  constructor(standard, onChoose) {
    [this.#standard, this.#onChoose] = [standard, onChoose];
    const buttons = (kind) => standard.filter((target) => target.kind === kind).map((target) => this.#button(target));
    byId("vowel-targets").append(...buttons("vowel"));
    byId("own-targets").before(...buttons("consonant"));
    Object.assign(byId("new-target"), { value: NEW_TARGET, onclick: () => onChoose(NEW_TARGET) });
  }

  find(key) {
    return [...this.#standard, ...this.#own].find((target) => target.key === key) ?? null;
  }

  show(chosen, own) {
    this.#own = own;
    const keys = JSON.stringify(own.map(({ key }) => key));
    if (keys !== this.#shown.own) byId("own-targets").replaceChildren(...own.map((target) => this.#button(target)));
    this.#shown.own = keys;
    for (const button of document.querySelectorAll(".chip")) {
      setAttributes(button, { "aria-pressed": button.value === chosen });
    }
  }

  /** The menu is touched only when something has changed, so that it stays open. */
  showPeople(names, person) {
    const state = JSON.stringify([names, person]);
    if (state === this.#shown.people) return;
    this.#shown.people = state;
    const options = names.map((name) => html("option", { value: name }, name));
    byId("learner").replaceChildren(html("option", { value: "" }, "Guest (not saved)"), ...options);
    byId("learner").value = person ?? "";
  }

  #button(target) {
    const { key, kind, label, ipa } = target;
    const attributes = { class: "chip", value: key, title: label, "aria-label": label };
    const [name, symbol] = kind === "own" ? [[label], "★"] : [underlined(target), ipa];
    const children = [html("strong", {}, ...name), html("span", {}, symbol)];
    return html("button", { ...attributes, onclick: () => this.#onChoose(key) }, ...children);
  }
}

/** The example word, with the letters of its sound underlined. */
function underlined({ kind, word, spelling }) {
  const { 0: letters, index } = word.match(kind === "vowel" ? VOWEL_LETTERS : spelling);
  return [word.slice(0, index), html("u", {}, letters), word.slice(index + letters.length)];
}
