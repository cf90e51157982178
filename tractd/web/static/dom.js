// Making and changing elements. Text is always set as text, so that no name can become markup.

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

/** Unchanged text is left alone, or a screen reader would say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function filled(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

/** The server's one-line messages, as prose. */
export const sentence = (line) => `${line[0].toUpperCase()}${line.slice(1)}.`;

export const writtenTime = (unixTime) =>
  new Date(1000 * unixTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const percent = (share) => `${(100 * share).toFixed(2)}%`;
