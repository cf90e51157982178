// Enrolling and calibrating. The daemon's microphone records; the browser's is never used.

import { html, sentence, setText } from "../dom.js";
import { choose, runDialog, during, nameField, paragraph, saving, untilDone } from "./dialog.js";

const HOW_TO_ANSWER =
  "Hold a vowel for two seconds, or read a sentence once, then pause. Skip any that you cannot make yet.";
const CUES = {
  RecordEnrolment: { wanting: "Talk now.", enough: "That is enough." },
  RecordAnswer: { wanting: "Say it now.", enough: "Finish it, then pause." },
  GetEmbedder: { wanting: "Downloading…", enough: "Checking it…" },
};

/** `offer` says what the neural speaker model would gain, if it is worth asking. */
export async function enrol(link, offer) {
  const { input, field } = nameField();
  const about = paragraph("You will talk for about four seconds. The recording is kept on this computer.", "quiet");
  const prompt = paragraph("Say what you did this morning, or anything else.", "prompt");
  await recordingIn(link, "Enrol a voice", async () => {
    if (offer) await offerEmbedder(link, offer);
    let enrolled = null;
    while (!enrolled) {
      enrolled = await untilDone([field, about], ["Record", "Cancel"], async () => {
        await withProgress(link, { type: "RecordEnrolment", name: input.value }, [prompt]);
        return store(link, input.value);
      });
    }
    const remarks = enrolled.advice.map((text) => paragraph(sentence(text)));
    await choose([paragraph(`${enrolled.name} is enrolled.`, "prompt"), ...remarks], ["Done"]);
  });
}

function offerEmbedder(link, offer) {
  const content = [paragraph(offer), paragraph("“tractd models get” downloads it at any time.", "quiet")];
  const download = () => withProgress(link, { type: "GetEmbedder" }, []);
  return untilDone(content, ["Not now", "Download", "Cancel"], (label) => label === "Download" && download());
}

/** Gives null if the voice was doubted, and the user would rather record again. */
async function store(link, name) {
  const result = await saving(link.ask({ type: "Enrol", name }));
  if (!result.doubt) return result;
  const about = paragraph("Nothing has been stored. A wrong voice would make tractd give this name to someone else.");
  const choice = await choose([about], ["Record again", "Store it anyway", "Cancel"], new Error(result.doubt));
  return choice === "Record again" ? null : saving(link.ask({ type: "Enrol", name, force: true }));
}

export async function calibrate(link, { name, token }, prompts) {
  const about = paragraph(HOW_TO_ANSWER, "quiet");
  await recordingIn(link, `Calibrate ${name}`, async () => {
    const answered = [];
    for (const [i, { key, text }] of prompts.entries()) {
      const prompt = [paragraph(`${i + 1} of ${prompts.length}`, "quiet"), paragraph(text, "prompt")];
      const labels = ["Record", "Skip", ...(answered.length ? ["Finish"] : []), "Cancel"];
      const choice = await untilDone([...prompt, about], labels, async (label) => {
        if (label === "Record") await withProgress(link, { type: "RecordAnswer", prompt: key }, prompt);
        return label;
      });
      if (choice === "Finish") break;
      if (choice === "Record") answered.push(key);
    }
    await saving(link.ask({ type: "Calibrate", name, token, prompts: answered }));
    await choose([paragraph(`Calibrated from ${answered.length} of ${prompts.length} prompts.`, "prompt")], ["Done"]);
  });
}

/** However the dialog ends, the recording stops, and recordings that were not stored are dropped. */
async function recordingIn(link, title, steps) {
  await runDialog(title, steps);
  link.ask({ type: "Cancel" }).catch(() => {});
}

function withProgress(link, request, content) {
  const [bar, cue] = [html("progress", { "aria-label": "Progress" }), paragraph("Getting ready…")];
  const work = link.ask(request, (share) => {
    bar.value = share;
    setText(cue, CUES[request.type][share < 1 ? "wanting" : "enough"]);
  });
  return during([...content, bar, cue], work);
}
