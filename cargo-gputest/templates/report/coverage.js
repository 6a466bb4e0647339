// @ts-check
// Which lines of the shaders have run, on their source.

/** @param {CoveredFile} file */
const linesRun = (file) => file.lines.filter(([, count]) => count > 0).length;

/** @param {CoveredFile} file */
function showSource({ text, lines }) {
  const marks = new Map(lines.map(([line, ...mark]) => [line, mark]));
  /** @type {[number, string][]} Without its text, a file shows only the lines that have a statement. */
  const source = text === null ? lines.map(([line]) => [line, ""]) : text.split(/\r?\n/).map((code, index) => [index + 1, code]);
  const table = make("table", "source");
  table.append(make("tr", "", make("th", "", "line"), make("th", "", "cases"), make("th", "")));
  for (const [line, code] of source) {
    const [count, hasUnusedBranch] = marks.get(line) ?? [];
    let verdict = ["", ""];
    if (count === 0) verdict = ["unrun", "never ran"];
    else if (hasUnusedBranch) verdict = ["one-sided", `${number(count ?? 0)}, a branch never taken`];
    else if (count) verdict = ["", number(count)];
    table.append(make("tr", verdict[0], make("td", "quiet", String(line)), make("td", "", verdict[1]), make("td", "", make("code", "", code))));
  }
  return make("div", "scrolls", table);
}

/** @param {CoveredFile} file */
function showFile(file) {
  const run = linesRun(file);
  const share = make("span", run < file.lines.length ? "known" : "good", `${number(run)} of ${counted(file.lines.length, "line")} ran`);
  const summary = make("summary", "", make("code", "", file.path), " ", share);
  const element = make("details", "file", summary);
  summary.onclick = () => void (element.children.length === 1 && element.append(showSource(file)));
  return element;
}

/**
 * @param {CoveredFile[]} files
 * @param {string} noun What one of them is called.
 * @returns {string} A sentence, or nothing if there are no files.
 */
function totals(files, noun) {
  if (files.length === 0) return "";
  const run = files.reduce((sum, file) => sum + linesRun(file), 0);
  const total = files.reduce((sum, file) => sum + file.lines.length, 0);
  return `${number(run)} of ${counted(total, "line")} ran, in ${counted(files.length, noun)}.`;
}

function showCoverage() {
  /** @param {CoveredFile} file */
  const missing = (file) => file.lines.length - linesRun(file);
  /** @param {CoveredFile} file What is missing from a file that did run says the most. */
  const rank = (file) => (missing(file) === 0 ? 2 : Number(linesRun(file) === 0));
  const files = [...data.coverage].sort((a, b) => rank(a) - rank(b) || missing(b) - missing(a));
  const ofSources = totals(files.filter((file) => !file.saved), "shader file");
  const ofSavedTexts = totals(files.filter((file) => file.saved), "saved shader text");
  byId("covered").textContent = `${ofSources} ${ofSavedTexts}`.trim();
  byId("coverage").append(paged(files, 15, showFile));
  byId("coverage").hidden = files.length === 0;
}
