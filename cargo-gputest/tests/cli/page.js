// @ts-check
// Runs after a report's own script, and uses the page as a reader would.

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} selector */
const texts = (selector) => all(selector).map((element) => element.textContent);

const listed = () => texts("#list summary code");

/**
 * @param {string} selector
 * @param {string} value
 */
function enter(selector, value) {
  const [input] = /** @type {HTMLInputElement[]} */ (all(selector));
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function firstFailure() {
  let copied = "";
  navigator.clipboard.writeText = async (text) => void (copied = text);
  all("#list [open] .rerun button")[0].click();
  return { message: all("#list [open] .message")[0].innerText, copied };
}

function tour() {
  const relu = texts("#grid tr:last-child > *");
  all("#grid tr:last-child button")[0].click();
  const afterClick = listed();
  const failure = firstFailure();
  all("#filters [type=reset]")[0].click();
  enter("#search", "sigsegv ADD");
  const afterSearch = listed();
  all("#skips .reason")[0].click();
  const bars = texts(".series");
  enter("#measure", "2");
  return {
    title: document.title,
    injected: "injected" in window || all("img").length > 0,
    firstTable: all("table")[0].id,
    device: texts("#grid th")[1],
    relu,
    afterClick,
    ...failure,
    afterSearch,
    skip: texts("#skips .reason")[0],
    afterSkipClick: listed(),
    slowest: texts("#slowest code")[0],
    bars: [...bars, ...texts(".series")],
  };
}

function warnings() {
  const groups = texts("#warnings .reason");
  all("#warnings .reason")[0].click();
  const afterClick = listed();
  all("#filters [type=reset]")[0].click();
  enter("#search", "zeros");
  return {
    heading: texts("h1")[0],
    injected: "injected" in window || all("img").length > 0,
    ofRun: texts("#warnings pre"),
    cell: texts("#grid tr:last-child button")[0],
    groups,
    afterClick,
    afterSearch: listed(),
  };
}

function crowd() {
  const count = texts("#count")[0];
  const elements = all("*").length;
  all("#list .more")[0].click();
  const afterMore = listed().length;
  enter("#search", "n=99999");
  return { count, elements, afterMore, found: listed() };
}

/**
 * Replaces the page with a comment, whose text the browser prints as it is.
 * @param {() => object} use
 */
function tell(use) {
  let seen;
  try {
    seen = use();
  } catch (error) {
    seen = { error: String(error) };
  }
  document.documentElement.replaceChildren(new Comment(`told:${JSON.stringify(seen)}`));
}
