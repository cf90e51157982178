// A person's stored recordings, of which any one can be removed.

import { html, writtenTime } from "../dom.js";
import { choose, runDialog, during, paragraph, saving } from "./dialog.js";

export function showRecordings(link, name, prompts) {
  return runDialog(`Recordings of ${name}`, async () => {
    for (;;) {
      const recordings = await during([paragraph("Reading them…")], link.ask({ type: "ListRecordings", name }));
      const rows = recordings.map((recording) => row(recording, prompts));
      const choice = await choose([html("ul", { class: "list" }, ...rows)], ["Done"]);
      const chosen = recordings.find(({ number }) => String(number) === choice);
      if (!chosen) return;
      const loss = chosen.prompt ? "" : " What was learned from overheard speech goes with it.";
      const about = [paragraph(described(chosen, prompts)), paragraph(`This erases it for good.${loss}`, "quiet")];
      if ((await choose(about, ["Keep it", "Remove"])) !== "Remove") continue;
      await saving(link.ask({ type: "Remove", name, recording: chosen.number }));
    }
  });
}

function row(recording, prompts) {
  const text = described(recording, prompts);
  const remove = html("button", { value: recording.number, "aria-label": `Remove ${text}` }, "Remove");
  return html("li", { class: "row" }, html("span", { class: "person" }, text), remove);
}

function described({ prompt, added, seconds }, prompts) {
  const said = prompts.find(({ key }) => key === prompt)?.text ?? prompt;
  const length = seconds === null ? "damaged" : `${seconds} s`;
  const kind = prompt ? `Calibration: ${said}` : "Enrolment";
  return [kind, length, added && writtenTime(added)].filter(Boolean).join(", ");
}
