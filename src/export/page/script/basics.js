// Elements, numbers and colours. Text from a run only ever goes into `textContent` or `fillText`.

/** @type {Data} */
let data = JSON.parse(find("#data").textContent ?? "");

/** @param {string} selector */
function find(selector) {
  return /** @type {HTMLInputElement} */ (document.querySelector(selector));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Element} parent
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or the text
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, parent, properties = {}) {
  const own = typeof properties === "string" ? { textContent: properties } : properties;
  return parent.appendChild(Object.assign(document.createElement(tag), own));
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/**
 * Fills an element anew if its content has changed. What the reader was using keeps the focus.
 * @param {Element} parent
 * @param {unknown} content
 * @param {(parent: Element) => void} fill
 */
function refill(parent, content, fill) {
  const text = JSON.stringify(content);
  if (filledFrom.get(parent) === text) return;
  filledFrom.set(parent, text);
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  parent.replaceChildren();
  fill(parent);
  if (focused) document.getElementsByName(focused)[0]?.focus({ preventScroll: true });
}

/** @param {number} value */
function shown(value, digits = 4) {
  if (!Number.isFinite(value) || value === 0) return String(value);
  const rounded = Number(value.toPrecision(digits));
  const isPlain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6;
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}

/**
 * The least and the greatest finite value.
 * @param {number[]} values
 * @returns {Span}
 */
function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values.filter(Number.isFinite)) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/**
 * The index with the least distance.
 * @param {number} count
 * @param {(index: number) => number} distance
 */
function nearest(count, distance) {
  let best = 0;
  let least = Infinity;
  for (let index = 0; index < count; index++) {
    const own = distance(index);
    if (own < least) [best, least] = [index, own];
  }
  return best;
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
// These begin with Okabe and Ito's, which suit colour-blind readers.
const LIGHT_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#333333", "#8a5a2b", "#7b52c9"];
const DARK_COLOURS = ["#4aa8e8", "#e69f00", "#1fc596", "#e08fbc", "#b5e2fa", "#e6e9ee", "#c99460", "#a88bf0"];

/** @param {string} name of a variable of the style sheet */
function themed(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

/** @type {Map<string, number>} A run keeps its colour as others come. */
const appearance = new Map();

/** @param {string} run */
function colourOf(run) {
  const index = appearance.get(run) ?? appearance.size;
  appearance.set(run, index);
  const own = (darkness.matches ? DARK_COLOURS : LIGHT_COLOURS)[index];
  return own ?? `hsl(${(index * 137.5) % 360} 60% ${darkness.matches ? 65 : 42}%)`;
}
