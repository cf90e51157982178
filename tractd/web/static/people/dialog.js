// The one modal dialog, as steps that can be awaited. Cancel and Escape end whatever steps are under way.

import { byId, html, sentence, setText } from "../dom.js";

class Cancelled extends Error {}

const dialog = byId("dialog");
let isSaving = false;

// What is being stored cannot be called back, so nothing may suggest that it was.
addEventListener("keydown", (event) => isSaving && event.key === "Escape" && event.preventDefault());
dialog.oncancel = () => !isSaving;

/** Keep the dialog open under `title` while `steps` runs. An error that the steps let through is shown. */
export async function runDialog(title, steps) {
  setText(byId("dialog-title"), title);
  dialog.showModal();
  try {
    await steps();
  } catch (error) {
    if (!(error instanceof Cancelled)) await choose([], ["Close"], error).catch(() => {});
  } finally {
    dialog.close();
  }
}

export const tell = (title, error) => runDialog(title, () => Promise.reject(error));

/** Ask once, and store the change that `act` makes for the chosen label. */
export const confirm = (title, content, labels, act) =>
  runDialog(title, () => untilDone(content, labels, (label) => saving(act(label))));

/** Show `content`, and give the label of the button that is pressed. Enter presses the first. */
export function choose(content, labels, problem = null) {
  const button = (label, i) =>
    label === "Cancel" ? cancelButton() : html("button", { value: label, class: i ? "" : "primary" }, label);
  show(content, labels.map(button), problem);
  const chosen = new Promise((resolve) => {
    byId("dialog-form").onsubmit = (event) => {
      event.preventDefault();
      for (const other of byId("dialog-buttons").children) other.disabled = other.type === "submit";
      resolve(event.submitter.value);
    };
  });
  return unlessCancelled(chosen);
}

/** Show `content` until `work` is done, and give its result. */
export function during(content, work) {
  show(content, [cancelButton()], null);
  return unlessCancelled(work);
}

/** The same for work that changes the store, and so cannot be cancelled. */
export async function saving(work) {
  show([paragraph("Saving…"), html("progress", { "aria-label": "Saving" })], [], null);
  isSaving = true;
  try {
    return await work;
  } finally {
    isSaving = false;
  }
}

/** Offer `content` until `act` succeeds with the chosen label, showing why each try failed. */
export async function untilDone(content, labels, act) {
  for (let problem = null; ; ) {
    const label = await choose(content, labels, problem);
    try {
      return await act(label);
    } catch (error) {
      if (error instanceof Cancelled) throw error;
      problem = error;
    }
  }
}

export const paragraph = (text, kind = "") => html("p", { class: kind }, text);

/** The server says what is wrong with a name. */
export function nameField(value = "", label = "Name") {
  const input = html("input", { value, autocomplete: "off" });
  return { input, field: html("label", { class: "field" }, label, input) };
}

const cancelButton = () => html("button", { type: "button", onclick: () => dialog.close() }, "Cancel");

function show(content, buttons, problem) {
  byId("dialog-body").replaceChildren(...content);
  byId("dialog-buttons").replaceChildren(...buttons);
  setText(byId("dialog-problem"), problem ? sentence(problem.message) : "");
  (dialog.querySelector("input, #dialog-buttons button") ?? dialog).focus();
}

function unlessCancelled(promise) {
  const closed = new Promise((_, reject) => {
    dialog.onclose = () => dialog.open || reject(new Cancelled());
    dialog.onclose();
  });
  return Promise.race([promise, closed]);
}
