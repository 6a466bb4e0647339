// @ts-check
// What `perf` has measured, beside its baseline.

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} unit
 * @property {(timing: Timing, seconds: number) => number} of NaN where it does not apply.
 */

/** @type {Measure[]} */
const MEASURES = [
  { title: "operations a second", unit: "FLOP/s", of: (timing, seconds) => (timing.flops ?? NaN) / seconds },
  { title: "elements a second", unit: "elem/s", of: (timing, seconds) => (timing.elements ?? NaN) / seconds },
  { title: "bytes a second", unit: "B/s", of: (timing, seconds) => (timing.bytes ?? NaN) / seconds },
  { title: "time", unit: "s", of: (_, seconds) => seconds },
];

const SERIES_COLOURS = 4;

/**
 * @param {Timing} timing
 * @param {Timing} baseline
 */
function changeInTime(timing, baseline) {
  const percent = 100 * (timing.median / baseline.median - 1);
  return `${Math.abs(percent).toFixed(1)}% ${percent > 0 ? "more" : "less"} time`;
}

/**
 * @param {Timing} timing
 * @param {Timing | undefined} baseline
 */
function describeTiming(timing, baseline) {
  const { median, low, high, samples, clock } = timing;
  const rates = MEASURES.filter(({ unit, of }) => unit !== "s" && Number.isFinite(of(timing, median)));
  const figures = [scaled(median, "s"), ...rates.map(({ unit, of }) => scaled(of(timing, median), unit))];
  let words = `The timed work takes ${figures.join(", ")}. `;
  words += `Half of its ${counted(samples, "sample")} lie between ${scaled(low, "s")} and ${scaled(high, "s")}, by the ${clock} clock.`;
  if (baseline) words += ` That is ${changeInTime(timing, baseline)} than the baseline's ${scaled(baseline.median, "s")}.`;
  return words;
}

/** @typedef {Row & { value: number, ends: number[], before: number }} Point */

/**
 * One family's bars, on one scale that starts at zero.
 * @param {string} family
 * @param {Point[]} points
 * @param {string} unit
 */
function showPlot(family, points, unit) {
  const most = points.reduce((most, point) => Math.max(most, point.before || 0, point.value, ...point.ends), 0);
  /** @param {number} value */
  const share = (value) => `${(100 * value) / most}%`;
  /** @param {Point} point */
  const series = (point) => {
    const { column, value, before, details, ends: [low, high] } = point;
    const bar = make("div", "bar");
    const whisker = make("div", "whisker");
    Object.assign(bar.style, { width: share(value), background: `var(--series-${column % SERIES_COLOURS})` });
    Object.assign(whisker.style, { left: share(low), width: share(high - low) });
    const track = make("div", "track", bar, whisker);
    const figure = make("span", "", scaled(value, unit));
    if (details.timing && details.baseline) {
      track.appendChild(make("div", "baseline")).style.left = share(before);
      const change = changeInTime(details.timing, details.baseline);
      const isNoisy = [details.message, ...(details.warnings ?? []).map(warningText)].some((text) => text?.includes("too noisy"));
      if (isNoisy) figure.append(make("span", "known", ` (${change}, but too noisy to judge)`));
      else figure.append(make("span", point.tone === "bad" ? "bad" : "quiet", ` (${change})`));
    } else if (!byId("baseline-key").hidden) {
      figure.append(make("span", "quiet", " (no baseline)"));
    }
    return link({ case: idOf(point) }, "series", make("span", "quiet", point.device), track, figure);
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
      const before = measure.of(timing, row.details.baseline?.median ?? NaN);
      return [value, ...ends].every(Number.isFinite) ? [{ ...row, value, before, ends: ends.sort((a, b) => a - b) }] : [];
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
  byId("baseline-key").hidden = !timed.some((row) => row.details.baseline);
  show();
}
