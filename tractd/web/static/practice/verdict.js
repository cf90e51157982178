// The target, the verdict on the last try, and this session's count, in words that a child can read.

import { byId, sentence, setText } from "../dom.js";

const VERDICTS = {
  match: { mark: "✓", headline: "Yes, that’s it!" },
  near: { mark: "≈", headline: "Almost!" },
  miss: { mark: "↻", headline: "Not yet" },
  unsure: { mark: "?", headline: "Not sure" },
};

/** `state` is the server's `practice` message. `attempt` is its last `try`, and `remark` an `ignored` reason. */
export function showVerdict({ state, target, isListening, isHearing, attempt, remark }) {
  const verdict = target && attempt && !isHearing ? attempt.verdict : null;
  const { headline, advice } = words({ state, target, isListening, isHearing, attempt });
  byId("verdict-panel").dataset.verdict = verdict ?? "";
  setText(byId("target-name"), target ? `Target: ${target.label}` : isListening ? "A new target" : "No target");
  const symbol = target?.kind === "own" ? "★" : target?.spelling;
  setText(byId("target-symbol"), VERDICTS[verdict]?.mark ?? symbol ?? "");
  setText(byId("verdict"), headline);
  setText(byId("advice"), advice);
  setText(byId("remark"), state.problem ? sentence(state.problem) : (remark ?? ""));
  setText(byId("count"), count(state.session));
}

function words({ state, target, isListening, isHearing, attempt }) {
  if (!isListening) return { headline: "Pick a sound", advice: "Then say it, and see how close you are." };
  if (!state.listening) return { headline: state.problem ? "I can’t listen" : "One moment…", advice: "" };
  if (isHearing) return { headline: "Listening…", advice: "" };
  if (!target && attempt) return { headline: "Got it", advice: "Press Keep, or make the sound again." };
  if (!target) return { headline: "Make the sound", advice: "Then keep it, and it becomes a target." };
  if (attempt) return { headline: VERDICTS[attempt.verdict].headline, advice: attempt.advice };
  return { headline: target.kind === "own" ? "Your turn" : `Say “${target.word}”`, advice: target.how ?? "" };
}

/** A try with no verdict counts neither way. */
function count({ tries, matches, unsure }) {
  return tries > unsure ? `★ ${matches} of ${tries - unsure}` : "";
}
