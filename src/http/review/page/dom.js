// The one way that the page makes elements. Strings become text nodes, never markup.

export const $ = (selector) => document.querySelector(selector);

/** `h("li.item", {title}, ...children)`. A key with a hyphen is an attribute; others are properties. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key === "style") Object.assign(element.style, value);
    else if (key.includes("-")) element.setAttribute(key, value);
    else element[key] = value;
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Shows what went wrong until it is dismissed; with no argument, clears it. */
export function complain(message = "") {
  $("#problem span").textContent = message;
  $("#problem").hidden = !message;
}

/** An event handler whose failure is shown. */
export const guarded = (work) => async (...args) => {
  try {
    await work(...args);
  } catch (error) {
    complain(error.message);
  }
};

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => name.replaceAll("_", " ");
export const count = (n, noun, plural = `${noun}s`) => `${n.toLocaleString()} ${n === 1 ? noun : plural}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Rounding never turns a chance into a certainty. */
export function chance(probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : `${Math.round(100 * probability)}%`;
}

/** The element `step` places from `current` in `all`, stopping at the ends. */
export function neighbour(all, current, step) {
  const at = all.indexOf(current);
  return all[at < 0 ? 0 : Math.max(0, Math.min(all.length - 1, at + step))];
}
