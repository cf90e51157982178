// A person's record: the share of tries that matched, by sound and week; their stored recordings; and CSV files.

import { byId, html, percent, sentence, setText, writtenTime } from "../dom.js";
import { confirm, paragraph, tell } from "../people/dialog.js";

const WEEKS = 12; // the CSV has them all
const FEWEST_WEEKS = 6;
const WEEK_MS = 7 * 24 * 3600 * 1000;
const WEEK_NAME = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

export class Progress {
  #link;
  #onPlay;
  #person = null;
  #shown = { counts: null, kept: null };

  constructor(link, onPlay) {
    [this.#link, this.#onPlay] = [link, onPlay];
    for (const button of byId("csv").querySelectorAll("button")) button.onclick = () => this.#download(button.value);
  }

  /** Take in the server's `practice` message. */
  follow({ person, session, kept }) {
    const now = { counts: JSON.stringify([person, session]), kept: JSON.stringify(kept) };
    this.#person = person;
    for (const button of byId("csv").querySelectorAll("button")) {
      button.disabled = button.value === "session" ? !session.tries : !person;
    }
    if (now.counts !== this.#shown.counts) this.#fetch(person);
    if (now.kept !== this.#shown.kept) byId("kept").replaceChildren(...kept.map((one) => this.#keptRow(one)));
    this.#shown = now;
  }

  async #fetch(person) {
    try {
      const rows = person ? await this.#link.ask({ type: "Progress", person }) : [];
      const empty = person ? `${person} has no tries yet.` : "Choose an enrolled learner, and their tries are recorded.";
      if (person !== this.#person) return;
      byId("progress").replaceChildren(...(rows.length ? table(rows) : []));
      setText(byId("progress-note"), rows.length ? `${person}: matches out of tries, by week.` : empty);
    } catch (error) {
      byId("progress").replaceChildren();
      setText(byId("progress-note"), sentence(error.message));
    }
  }

  #keptRow({ id, time, label }) {
    const name = `${label}, ${writtenTime(time)}`;
    const about = paragraph(`This erases the recording of ${name}.`);
    const drop = () => this.#link.ask({ type: "DropAudio", kept: id });
    const button = (verb, onclick) => html("button", { "aria-label": `${verb} ${name}`, onclick }, verb);
    return html(
      "li",
      { class: "row" },
      html("span", { class: "person" }, name),
      button("Play", () => (scrollTo(0, 0), this.#onPlay({ kept: id }))),
      button("Remove", () => confirm("Remove a recording", [about], ["Cancel", "Remove"], drop)),
    );
  }

  async #download(kind) {
    try {
      const text = await this.#link.ask({ type: "Csv", person: this.#person, table: kind });
      const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
      html("a", { href, download: `${this.#person ?? "practice"}-${kind}.csv` }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      await tell("There is no file", error);
    }
  }
}

/** A row of bars for each sound, and a column for each week up to the latest, with or without tries. */
function table(rows) {
  const times = rows.map(({ week }) => Date.parse(week));
  const [first, last] = [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))];
  const count = Math.min(WEEKS, Math.max(FEWEST_WEEKS, 1 + (last - first) / WEEK_MS));
  const weeks = Array.from({ length: count }, (_, i) => last - (count - 1 - i) * WEEK_MS);
  const sounds = Map.groupBy(rows.filter((_, i) => times[i] >= weeks[0]), ({ target }) => target);
  const line = (found) => {
    const cells = weeks.map((time) => cell(found.find(({ week }) => Date.parse(week) === time)));
    return html("tr", {}, html("th", { scope: "row" }, found[0].label), ...cells);
  };
  const headings = weeks.map((time) => html("th", { scope: "col" }, WEEK_NAME.format(time)));
  return [html("tr", {}, html("td"), ...headings), ...[...sounds.values()].map(line)];
}

function cell({ tries = 0, matches, unsure = 0 } = {}) {
  const judged = tries - unsure;
  if (!judged) return html("td", {}, html("span", { class: "bar none" }));
  const bar = html("span", { class: "bar" });
  bar.style.setProperty("--share", percent(matches / judged));
  return html("td", {}, bar, `${matches}/${judged}`);
}
