// Keyboard shortcuts, and guards against pressing a button twice by mistake.

export function watchKeysAndClicks() {
  addEventListener("keydown", pressShortcut);
  // A press often puts another button in the same place, which the second half of a double click would hit.
  addEventListener("click", (event) => event.detail > 1 && ignoreOnButton(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
}

function ignoreOnButton(event) {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

function pressShortcut(event) {
  const { key, ctrlKey, altKey, metaKey, repeat } = event;
  if (ctrlKey || altKey || metaKey || repeat || document.querySelector("dialog[open]")) return;
  const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toUpperCase())}"]`);
  if (!button?.checkVisibility()) return;
  event.preventDefault(); // or the letter would be typed into a dialog that the button opens, or pick a learner
  button.click();
}
