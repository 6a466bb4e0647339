// @ts-check
// Making elements. Every text from the results reaches the page as a text node, and never as markup.
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));

/**
 * @param {string} tag
 * @param {string} classes
 * @param {...(Node | string)} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * Shows `size` items, and a button for more: the page never holds an element for every case.
 * @template T
 * @param {T[]} items
 * @param {number} size
 * @param {(item: T) => HTMLElement} show
 */
function paged(items, size, show) {
  const more = make("button", "more");
  const page = make("div", "", more);
  let shown = 0;
  const extend = () => {
    const added = items.slice(shown, shown + size).map(show);
    more.before(...added);
    // The button moves or goes, so the keyboard is put where the reader was.
    if (shown > 0) (added[0].querySelector("summary") ?? added[0]).focus();
    shown += size;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  };
  more.onclick = extend;
  extend();
  return page;
}

/** @param {number} count */
const number = (count) => count.toLocaleString("en");

/**
 * Three digits, with an SI prefix.
 * @param {number} value
 * @param {string} unit
 */
function scaled(value, unit) {
  if (!(value > 0)) return `0 ${unit}`;
  // Rounding comes first, so that 999.9 becomes 1 k and not 1000.
  const rounded = Number(value.toPrecision(3));
  const thousands = Math.floor(Math.log10(rounded) / 3);
  // Nobody reads kiloseconds.
  const highestStep = unit === "s" ? 0 : 5;
  const step = Math.min(Math.max(thousands, -3), highestStep);
  const prefix = ["n", "µ", "m", "", "k", "M", "G", "T", "P"][step + 3];
  return `${Number((rounded / 1000 ** step).toPrecision(3))} ${prefix}${unit}`;
}

/**
 * Such as "1 result" or "1,024 results".
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Brings an element into view, and gives it the keyboard.
 * @param {HTMLElement} element
 */
function goTo(element) {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}

/** @param {string} command */
function copyable(command) {
  const text = make("pre", "", command);
  const button = make("button", "", "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      button.textContent = "Selected";
    }
  };
  return make("div", "rerun", text, button);
}
