// Enrolling and calibrating. The daemon's microphone records; the browser's is never used.

import { html, sentence, setText } from "../dom.js";
import { choose, converse, during, nameField, paragraph, untilDone } from "./dialog.js";

const HOW_TO_ANSWER =
  "Hold a vowel for two seconds, or read a sentence once, then pause. Skip any that you cannot make yet.";
const CUES = {
  Enrol: { wanting: "Talk now.", enough: "That is enough. Saving…" },
  Answer: { wanting: "Say it now.", enough: "Finish it, then pause." },
};

export async function enrol(link) {
  const { input, field } = nameField();
  const about = paragraph("You will talk for about four seconds. The recording is kept on this computer.", "quiet");
  await recordingIn(link, "Enrol a voice", async () => {
    const prompt = paragraph("Say what you did this morning, or anything else.", "prompt");
    const { name, advice } = await untilDone([field, about], ["Record", "Cancel"], () =>
      record(link, { type: "Enrol", name: input.value }, [prompt]),
    );
    const remarks = advice.map((text) => paragraph(sentence(text)));
    await choose([paragraph(`${name} is enrolled.`, "prompt"), ...remarks], ["Done"]);
  });
}

export async function calibrate(link, name, prompts) {
  const about = paragraph(HOW_TO_ANSWER, "quiet");
  await recordingIn(link, `Calibrate ${name}`, async () => {
    const answered = [];
    for (const [i, { key, text }] of prompts.entries()) {
      const prompt = [paragraph(`${i + 1} of ${prompts.length}`, "quiet"), paragraph(text, "prompt")];
      const labels = ["Record", "Skip", ...(answered.length ? ["Finish"] : []), "Cancel"];
      const choice = await untilDone([...prompt, about], labels, async (label) => {
        if (label === "Record") await record(link, { type: "Answer", prompt: key }, prompt);
        return label;
      });
      if (choice === "Finish") break;
      if (choice === "Record") answered.push(key);
    }
    await link.ask({ type: "Calibrate", name, prompts: answered });
    await choose([paragraph(`Calibrated from ${answered.length} of ${prompts.length} prompts.`, "prompt")], ["Done"]);
  });
}

/** However the dialog ends, the recording stops, and recordings that were not stored are dropped. */
async function recordingIn(link, title, steps) {
  await converse(title, steps);
  link.ask({ type: "Cancel" }).catch(() => {});
}

function record(link, request, prompt) {
  const [bar, cue] = [html("progress", { "aria-label": "Speech heard" }), paragraph("Getting ready…")];
  const work = link.ask(request, (share) => {
    bar.value = share;
    setText(cue, CUES[request.type][share < 1 ? "wanting" : "enough"]);
  });
  return during([...prompt, bar, cue], work);
}
