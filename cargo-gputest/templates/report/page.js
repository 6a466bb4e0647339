// @ts-check
// Every text from the results reaches the page as a text node, and never as markup.
"use strict";

/**
 * @typedef {object} Timing
 * @property {number} median
 * @property {number} low
 * @property {number} high
 * @property {number} [flops]
 * @property {number} [bytes]
 *
 * @typedef {object} Warning
 * @property {string} kind
 * @property {string} message
 *
 * @typedef {object} Details
 * @property {string} [seed]
 * @property {string} [message]
 * @property {string} [expected]
 * @property {string} [location]
 * @property {string[]} [notes]
 * @property {string[]} [granted]
 * @property {Warning[]} [warnings]
 * @property {string} [output]
 * @property {string} [rerun]
 * @property {Timing} [timing]
 *
 * @typedef {object} Data As html.rs writes it.
 * @property {[string, string][]} columns
 * @property {string[]} suites
 * @property {[number, number, string, string, boolean, number, Details][]} rows
 *
 * @typedef {"bad" | "known" | "good" | "skip"} Tone
 *
 * @typedef {object} Row
 * @property {number} column
 * @property {string} suite
 * @property {string} name
 * @property {string} family
 * @property {string} status
 * @property {Tone} tone
 * @property {number} seconds
 * @property {Details} details
 * @property {string} [text] What a search looks in, made at the first one.
 *
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} unit
 * @property {(timing: Timing, seconds: number) => number} of NaN where it does not apply.
 */

/** @type {[Tone, string][]} In the order of the list of cases. */
const TONES = [["bad", "failed"], ["known", "known"], ["good", "passed"], ["skip", "skipped"]];

/** @type {Measure[]} */
const MEASURES = [
  { title: "operations a second", unit: "FLOP/s", of: (timing, seconds) => (timing.flops ?? NaN) / seconds },
  { title: "bytes a second", unit: "B/s", of: (timing, seconds) => (timing.bytes ?? NaN) / seconds },
  { title: "time", unit: "s", of: (_, seconds) => seconds },
];

const FAILURES = "not as expected";
const UNTESTED = "skipped on every device";
const WARNED = "with warnings";
const SERIES_COLOURS = 4;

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
    more.before(...items.slice(shown, shown + size).map(show));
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
 * @param {string} status
 * @param {boolean} asExpected
 * @returns {Tone}
 */
function toneOf(status, asExpected) {
  if (!asExpected) return "bad";
  if (status === "pass") return "good";
  if (status === "skip") return "skip";
  return "known";
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {Row[]} */
const unordered = data.rows.map(([column, suite, name, status, asExpected, seconds, details]) => {
  const tone = toneOf(status, asExpected);
  return { column, suite: data.suites[suite], name, family: name.split("(", 1)[0], status, tone, seconds, details };
});
const byTone = grouped(unordered, (row) => row.tone);
const rows = TONES.flatMap(([tone]) => byTone.get(tone) ?? []);
const skips = byTone.get("skip") ?? [];

/** @param {Row} row */
const caseOf = (row) => `${row.suite} ${row.name}`;

/** The cases that no device ran. */
const untested = new Set(skips.map(caseOf));
if (untested.size > 0) {
  for (const row of rows) {
    if (row.tone !== "skip") untested.delete(caseOf(row));
  }
}

/** @param {Warning} warning */
const warningText = ({ kind, message }) => `${kind}: ${message}`;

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

/** @param {Row} row */
function showDetails({ suite, column, details }) {
  const granted = details.granted && `granted ${details.granted.join(", ")}`;
  const facts = [suite, details.location, data.columns[column][1], granted];
  const body = make("div", "", make("p", "quiet", facts.filter(Boolean).join(" · ")));
  if (details.expected) body.append(make("p", "known", `expected: ${details.expected}`));
  if (details.message) body.append(make("pre", "message", details.message));
  for (const warning of details.warnings ?? []) body.append(make("pre", "known warning", warningText(warning)));
  if (details.notes) body.append(make("pre", "", details.notes.join("\n")));
  if (details.output) body.append(make("p", "quiet", "output"), make("pre", "", details.output));
  if (details.rerun) body.append(copyable(details.rerun));
  return body;
}

/**
 * @param {Row} row
 * @param {boolean} open
 */
function showCase(row, open = false) {
  const seed = row.details.seed ? `, seed ${row.details.seed}` : "";
  const summary = make(
    "summary",
    "",
    make("span", row.tone, row.status),
    make("code", "", row.name),
    make("span", "quiet", make("span", "known", row.details.warnings ? "warning " : ""), data.columns[row.column][0] + seed),
    make("span", "quiet", row.tone === "skip" ? "" : scaled(row.seconds, "s")),
  );
  const element = make("details", "case", summary, showDetails(row));
  element.toggleAttribute("open", open);
  return element;
}

function showList() {
  const [search, family, device, status] = ["search", "family", "device", "status"].map((id) => control(id).value);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Row} row */
  const hasStatus = (row) => {
    if (status === FAILURES) return row.tone === "bad";
    if (status === WARNED) return row.details.warnings !== undefined;
    if (status === UNTESTED) return untested.has(caseOf(row));
    return row.status === status;
  };
  /** @param {Row} row */
  const textOf = ({ suite, column, name, details }) => {
    const warnings = (details.warnings ?? []).map(warningText);
    const test = `${data.columns[column][0]}::${name}`;
    return [suite, test, details.message, details.expected, ...warnings].join(" ").toLowerCase();
  };
  /** @param {Row} row */
  const hasWords = (row) => {
    // The text is kept, since every key that is typed starts another search.
    const text = row.text ?? textOf(row);
    row.text = text;
    return words.every((word) => text.includes(word));
  };
  const found = rows.filter(
    (row) =>
      (!family || row.family === family) &&
      (!device || row.column === Number(device)) &&
      (!status || hasStatus(row)) &&
      (words.length === 0 || hasWords(row)),
  );
  byId("count").textContent = `${number(found.length)} of ${number(rows.length)}`;
  byId("list").replaceChildren(paged(found, 25, (row) => showCase(row, row === found[0] && row.tone === "bad")));
}

/** @param {Record<string, string>} values By control. Those that it leaves out are cleared. */
function filterBy(values) {
  for (const id of ["search", "family", "device", "status"]) control(id).value = values[id] ?? "";
  showList();
  byId("cases").scrollIntoView();
}

/**
 * @param {Row[] | undefined} cell
 * @param {Record<string, string>} filter
 */
function showCell(cell, filter) {
  if (!cell) return make("td", "quiet", "no results");
  const tones = grouped(cell, (row) => row.tone);
  const shares = make("span", "shares");
  const button = make("button", tones.has("bad") ? "failing" : "");
  for (const [tone, word] of TONES) {
    const count = tones.get(tone)?.length;
    if (!count) continue;
    button.append(button.firstChild ? ", " : "", make("span", tone, `${number(count)} ${word}`));
    shares.appendChild(make("span", tone)).style.flexGrow = String(count);
  }
  const warned = cell.filter((row) => row.details.warnings).length;
  if (warned > 0) button.append("; ", make("span", "known", `${number(warned)} ${WARNED}`));
  button.append(shares);
  button.onclick = () => filterBy(filter);
  return make("td", "", button);
}

function showGrid() {
  const families = [...grouped(rows, (row) => row.family)];
  /** @param {[string, Row[]]} entry Its rows have the failures first. */
  const fails = ([, [first]]) => Number(first.tone === "bad");
  families.sort((a, b) => fails(b) - fails(a) || (a[0] < b[0] ? -1 : 1));
  const heads = data.columns.map(([label, kind]) => make("th", "", label, make("div", "quiet", kind)));
  byId("grid").append(make("tr", "", make("th", ""), ...heads));
  for (const [family, members] of [/** @type {[string, Row[]]} */ (["", rows]), ...families]) {
    const cells = grouped(members, (row) => row.column);
    const shown = data.columns.map((_, column) => showCell(cells.get(column), { family, device: String(column) }));
    byId("grid").append(make("tr", "", make("th", "", family ? make("code", "", family) : "all"), ...shown));
  }
  const names = families.map(([family]) => family).sort();
  for (const name of names) byId("family").append(new Option(name, name));
}

function showFilters() {
  for (const [column, [label]] of data.columns.entries()) {
    byId("device").append(new Option(label, String(column)));
  }
  for (const status of [FAILURES, ...new Set(rows.map((row) => row.status)), WARNED, UNTESTED]) {
    byId("status").append(new Option(status, status));
  }
  byId("filters").oninput = showList;
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("filters").onreset = () => filterBy({});
}

/**
 * A line that leads to the cases which it counts.
 * @param {string} text
 * @param {string} counts
 * @param {Record<string, string>} filter
 */
function showReason(text, counts, filter) {
  const button = make("button", "reason", make("span", "", text), make("span", "quiet", counts));
  button.onclick = () => filterBy(filter);
  return button;
}

/** A line for each kind of warning in each family, in the words of its first case. */
function showWarnings() {
  const all = rows.flatMap((row) => (row.details.warnings ?? []).map((warning) => ({ row, warning })));
  const groups = [...grouped(all, ({ row, warning }) => `${row.family} ${warning.kind}`).values()];
  groups.sort((a, b) => b.length - a.length);
  const list = paged(groups, 15, (members) => {
    const [{ row, warning }] = members;
    const text = `${row.family}, ${warningText(warning).split("\n", 1)[0]}`;
    return showReason(text, number(members.length), { search: warning.kind, family: row.family, status: WARNED });
  });
  byId("warnings").append(list);
}

function showSkips() {
  if (untested.size > 0) {
    const nowhere = showReason("Skipped on every device, so never tested", number(untested.size), { status: UNTESTED });
    byId("skips").appendChild(nowhere).classList.add("known");
  }
  const reasons = [...grouped(skips, (row) => row.details.message ?? "")].sort((a, b) => b[1].length - a[1].length);
  const list = paged(reasons, 15, ([reason, members]) => {
    const columns = [...grouped(members, (row) => row.column)];
    const counts = columns.map(([column, some]) => `${number(some.length)} on ${data.columns[column][0]}`);
    return showReason(reason, counts.join(", "), { search: reason, status: "skip" });
  });
  byId("skips").append(list);
  byId("skips").hidden = skips.length === 0;
}

function showSlowest() {
  const timed = rows.filter((row) => row.seconds > 0).sort((a, b) => b.seconds - a.seconds);
  byId("slowest").append(paged(timed, 10, (row) => showCase(row)));
  byId("slowest").hidden = timed.length === 0;
}

/** @typedef {Row & { value: number, ends: number[] }} Point */

/**
 * One family's bars, on one scale that starts at zero.
 * @param {string} family
 * @param {Point[]} points
 * @param {string} unit
 */
function showPlot(family, points, unit) {
  const most = points.reduce((most, point) => Math.max(most, point.value, ...point.ends), 0);
  /** @param {number} value */
  const share = (value) => `${(100 * value) / most}%`;
  /** @param {Point} point */
  const series = ({ column, value, ends: [low, high] }) => {
    const bar = make("div", "bar");
    const whisker = make("div", "whisker");
    Object.assign(bar.style, { width: share(value), background: `var(--series-${column % SERIES_COLOURS})` });
    Object.assign(whisker.style, { left: share(low), width: share(high - low) });
    const label = make("span", "quiet", data.columns[column][0]);
    return make("div", "series", label, make("div", "track", bar, whisker), make("span", "", scaled(value, unit)));
  };
  const byValue = new Intl.Collator("en", { numeric: true });
  const cases = [...grouped(points, caseOf).values()].sort((a, b) => byValue.compare(a[0].name, b[0].name));
  const bars = paged(cases, 20, (same) =>
    make("div", "timed", make("code", "", same[0].name), make("div", "", ...same.map(series))),
  );
  return make("div", "", make("h3", "", family), bars);
}

function showTimings() {
  const timed = rows.filter((row) => row.details.timing);
  /** @param {Measure} measure */
  const pointsOf = (measure) =>
    timed.flatMap((row) => {
      const timing = /** @type {Timing} */ (row.details.timing);
      const [value, ...ends] = [timing.median, timing.low, timing.high].map((seconds) => measure.of(timing, seconds));
      return [value, ...ends].every(Number.isFinite) ? [{ ...row, value, ends: ends.sort((a, b) => a - b) }] : [];
    });
  const plots = MEASURES.map((measure) => ({ measure, points: pointsOf(measure) })).filter(({ points }) => points.length);
  if (plots.length === 0) return;
  for (const [index, { measure, points }] of plots.entries()) {
    byId("measure").append(new Option(`${measure.title} (${number(points.length)})`, String(index)));
  }
  const show = () => {
    const { measure, points } = plots[Number(control("measure").value)];
    const families = [...grouped(points, (point) => point.family)];
    byId("plots").replaceChildren(paged(families, 10, ([family, some]) => showPlot(family, some, measure.unit)));
  };
  // The page opens with the first measure that leaves no case out, if there is one.
  const complete = plots.findIndex(({ points }) => points.length === timed.length);
  control("measure").value = String(Math.max(complete, 0));
  byId("measure").oninput = show;
  byId("timings").hidden = false;
  show();
}

showGrid();
showFilters();
showList();
showWarnings();
showSkips();
showSlowest();
showTimings();
