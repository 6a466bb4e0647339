// @ts-check
// The results as html.rs has written them, and what is derived from them once.

/**
 * @typedef {object} Timing
 * @property {number} median
 * @property {number} low
 * @property {number} high
 * @property {number} samples
 * @property {string} clock
 * @property {number} [flops]
 * @property {number} [bytes]
 * @property {number} [elements]
 *
 * @typedef {object} Warning
 * @property {string} kind
 * @property {string} message
 *
 * @typedef {object} Picture
 * @property {string} caption
 * @property {string[]} rows One character for each cell.
 *
 * @typedef {object} Details
 * @property {string} [seed]
 * @property {string} [kind]
 * @property {string} [message]
 * @property {string} [expected]
 * @property {string} [location]
 * @property {string[]} [notes]
 * @property {string[]} [granted]
 * @property {Warning[]} [warnings]
 * @property {string[]} [unsanitized] Why it does not count as sanitized.
 * @property {[string, string][]} [sites] The id and the words of each finding of the sanitizer.
 * @property {Picture} [picture]
 * @property {string} [output]
 * @property {string} [rerun]
 * @property {Timing} [timing]
 * @property {Timing} [baseline]
 *
 * @typedef {object} CoveredFile
 * @property {string} path
 * @property {string | null} text
 * @property {boolean} saved Whether it is a shader's text that is in no source file.
 * @property {[number, number, boolean][]} lines Each number, its count, and whether it has a branch that was never taken.
 *
 * @typedef {object} Data
 * @property {number} started In milliseconds since 1970, or 0.
 * @property {[string, string][]} columns The label and the class of each device.
 * @property {string[]} suites
 * @property {[number, number, string, string, boolean, number, Details][]} rows
 * @property {CoveredFile[]} coverage
 *
 * @typedef {"bad" | "known" | "good" | "skip"} Tone
 *
 * @typedef {object} Row One result: a case on one device, with one seed.
 * @property {number} column
 * @property {string} device
 * @property {string} suite
 * @property {string} name
 * @property {string} family
 * @property {string} status
 * @property {Tone} tone
 * @property {number} seconds
 * @property {Details} details
 * @property {string} [text] What a search looks in, made at the first one.
 */

/** @type {[Tone, string][]} In the order of the list of cases. */
const TONES = [["bad", "failed"], ["known", "failed as expected"], ["good", "passed"], ["skip", "skipped"]];

/** @type {Record<string, [string, string]>} The words for each status of a results file, and what they mean. */
const STATUSES = {
  pass: ["passed", "It ran, checked something and found nothing wrong."],
  fail: ["failed", "It ran and something was wrong."],
  skip: ["skipped", "The device lacks something that it needs, or gputest.toml says not to run it."],
  xfail: ["failed as expected", "It is a known failure, which gputest.toml lists with a reason. It does not fail the run."],
  xpass: ["passed unexpectedly", "It passed although gputest.toml lists it as a known failure. That fails the run."],
  flaky: ["flaky", "It fails only sometimes. That fails the run, unless gputest.toml expects it."],
  crash: ["crashed", "Its process died."],
  timeout: ["timed out", "It took too long, and was stopped."],
  "device-lost": ["lost the device", "The driver gave the device up."],
};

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
const unordered = data.rows.map(([column, suite, name, status, asExpected, seconds, details]) => ({
  column,
  device: data.columns[column][0],
  suite: data.suites[suite],
  name,
  // In an address, an empty family means all of them.
  family: name.split("(", 1)[0] || "(no name)",
  status,
  tone: toneOf(status, asExpected),
  seconds,
  details,
}));
const byTone = grouped(unordered, (row) => row.tone);
// Failures come before unexpected passes.
byTone.get("bad")?.sort((a, b) => Number(a.status === "xpass") - Number(b.status === "xpass"));
const rows = TONES.flatMap(([tone]) => byTone.get(tone) ?? []);
const skips = byTone.get("skip") ?? [];

/** @param {Row} row */
const caseOf = (row) => `${row.suite} ${row.name}`;

/** @param {string} label */
const isHost = (label) => label.startsWith("host");

/** @type {Set<string>} The cases that every device skipped. One with a missing result may have run there. */
const untested = new Set();
for (const [name, results] of grouped(skips, caseOf)) {
  const devices = data.columns.filter(([label]) => isHost(label) === isHost(results[0].device));
  if (new Set(results.map((row) => row.column)).size === devices.length) untested.add(name);
}
if (untested.size > 0) {
  for (const row of rows) {
    if (row.tone !== "skip") untested.delete(caseOf(row));
  }
}

/** @param {Warning} warning */
const warningText = ({ kind, message }) => `${kind}: ${message}`;

/**
 * What an address knows a result by.
 * @param {Row} row
 */
const idOf = (row) => [row.suite, `${row.device}::${row.name}`, row.details.seed].filter(Boolean).join(" ");

/** @param {Row} row */
const statusWords = (row) => STATUSES[row.status][0];

/** @type {Record<string, [string, (row: Row) => boolean]>} The kinds of result to choose from, beside the statuses. */
const KINDS = {
  failures: ["failed in any way", (row) => row.tone === "bad"],
  known: ["known failures, flaky ones too", (row) => row.tone === "known"],
  warned: ["with warnings", (row) => row.details.warnings !== undefined],
  untested: ["skipped on every device", (row) => untested.has(caseOf(row))],
  unsanitized: ["not sanitized", (row) => row.details.unsanitized !== undefined],
};
