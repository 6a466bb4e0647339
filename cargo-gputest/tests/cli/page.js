// @ts-check
// What the tests of the report look at it with. The report's own script shares these globals, so the names differ from its.

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} selector */
const texts = (selector) => all(selector).map((element) => element.textContent);

/**
 * @param {string} selector
 * @param {string} words
 */
const find = (selector, words) => all(selector).find((element) => element.textContent?.includes(words));

const listed = () => texts("#list summary code");

const loaded = () => document.readyState === "complete" || new Promise((done) => addEventListener("load", () => done(true)));

const painted = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

/** @param {number} steps -1 for Back, and 1 for Forward. */
function travel(steps) {
  const arrived = new Promise((done) => addEventListener("popstate", () => done(true), { once: true }));
  history.go(steps);
  return arrived;
}

/**
 * @param {string} selector
 * @param {string} value
 */
function enter(selector, value) {
  const [input] = /** @type {HTMLInputElement[]} */ (all(selector));
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {string} words */
function searchFor(words) {
  all("#filters [type=reset]")[0].click();
  enter("#search", words);
  return listed();
}

/** What the Copy button of the open result copies. */
function copied() {
  let command = "";
  navigator.clipboard.writeText = async (text) => void (command = text);
  all("#list [open] .rerun button")[0].click();
  return command;
}

/**
 * Whether a reader sees it: it is in the window, and nothing hides it.
 * @param {HTMLElement} element
 */
function isSeen(element) {
  const { left, top, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + 8, top + height / 2));
}

/** @param {string} colour As `getComputedStyle` gives it. */
function luminance(colour) {
  const channels = (colour.match(/[\d.]+/g) ?? []).map((channel) => Number(channel) / 255);
  const [red, green, blue] = channels.map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function groundOf(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" && element.parentElement ? groundOf(element.parentElement) : colour;
}

/** Each text whose contrast with its ground is under the 4.5 to 1 of WCAG. */
function faintTexts() {
  const written = all("body *:not(script, noscript)").filter((element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim()));
  const faint = written.filter((element) => {
    const both = [getComputedStyle(element).color, groundOf(element)].map(luminance);
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05) < 4.5;
  });
  return faint.map((element) => element.textContent);
}
