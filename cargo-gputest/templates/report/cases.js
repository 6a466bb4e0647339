// @ts-check
// The list of results, with its filters.

/** @type {("search" | "family" | "device" | "status")[]} */
const CONTROLS = ["search", "family", "device", "status"];

const CASES_SHOWN = 25;

/** The filters of the list as it stands, as an address. */
let listedFilters = "";

const listedCases = () => /** @type {HTMLElement[]} */ ([...byId("list").querySelectorAll(".case")]);

/** @param {Row} row */
function showDetails(row) {
  const { suite, column, details } = row;
  const granted = details.granted && `granted ${details.granted.join(", ")}`;
  const facts = [suite, details.location, data.columns[column][1], granted];
  const body = make("div", "", make("p", "quiet", facts.filter(Boolean).join(" · ")));
  // The command comes first, so that Copy is the next stop of the keyboard.
  if (details.rerun) body.append(copyable(details.rerun));
  if (details.expected) body.append(make("p", "known", `gputest.toml expects a failure: ${details.expected}`));
  if (details.timing) body.append(make("p", "timing", describeTiming(details.timing, details.baseline)));
  if (details.picture) body.append(showPicture(details.picture));
  if (details.message) body.append(make("pre", "message", details.message));
  for (const warning of details.warnings ?? []) body.append(make("pre", "known warning", warningText(warning)));
  for (const reason of details.unsanitized ?? []) body.append(make("p", "known", `not sanitized: ${reason}`));
  if (details.notes) body.append(make("p", "quiet", "notes"), make("pre", "", details.notes.join("\n")));
  if (details.output) body.append(make("p", "quiet", "output"), make("pre", "", details.output));
  return body;
}

/**
 * @param {Row} row
 * @param {boolean} isOpen
 */
function showCase(row, isOpen = false) {
  const { seed, warnings, timing, message } = row.details;
  const name = make("span", "", make("code", "", row.name));
  if (message) name.append(make("span", "quiet headline", message.split("\n", 1)[0]));
  let time = row.tone === "skip" ? "" : `test ${scaled(row.seconds, "s")}`;
  if (timing) time = `kernel ${scaled(timing.median, "s")}`;
  const place = make("span", "quiet", make("span", "known", warnings ? "warning " : ""), row.device);
  if (seed) place.append(`, seed ${seed}`);
  const summary = make("summary", "", make("span", row.tone, statusWords(row)), name, place, make("span", "quiet", time));

  const element = make("details", "case", summary);
  element.dataset.id = idOf(row);
  const fill = () => element.children.length === 1 && element.append(showDetails(row));
  summary.onclick = () => {
    fill();
    const view = currentView();
    // The element opens or closes only after this.
    if (!element.hasAttribute("open")) {
      remember({ ...view, case: idOf(row) });
    } else if (view.case === idOf(row)) {
      const stillOpen = listedCases().find((other) => other !== element && other.hasAttribute("open"));
      remember({ ...view, case: stillOpen?.dataset.id });
    }
  };
  if (isOpen) fill();
  element.toggleAttribute("open", isOpen);
  return element;
}

/**
 * All that a search looks in.
 * @param {Row} row
 */
function textOf(row) {
  const { message, expected, location, output, notes = [], warnings = [], unsanitized = [] } = row.details;
  const status = [row.status, statusWords(row), row.tone === "known" ? "known" : "", row.details.kind];
  if (unsanitized.length > 0) status.push("not sanitized");
  const texts = [idOf(row), ...status, message, expected, location, output, ...notes, ...unsanitized];
  return [...texts, ...warnings.map(warningText)].join(" ").toLowerCase();
}

/** @param {View} view */
function rowsIn({ search = "", family, device, status, group }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Row} row */
  const hasWords = (row) => {
    // The text is kept, since every key that is typed starts another search.
    const text = (row.text ??= textOf(row));
    return words.every((word) => text.includes(word));
  };
  const kind = Object.entries(KINDS).find(([name]) => name === status)?.[1];
  return rows.filter(
    (row) =>
      (!family || row.family === family) &&
      (!device || row.device === device) &&
      (!status || (kind ? kind[1](row) : row.status === status)) &&
      (!group || groups.get(group)?.members.has(row)) &&
      (words.length === 0 || hasWords(row)),
  );
}

/** Makes the filters and the list show what the address says. */
function showList() {
  const view = currentView();
  for (const id of CONTROLS) control(id).value = view[id] ?? "";
  byId("group").hidden = !view.group;
  byId("group").textContent = `Only: ${groups.get(view.group ?? "")?.text ?? view.group}`;

  let found = rowsIn(view);
  byId("count").textContent = `${number(found.length)} of ${counted(rows.length, "result")}`;
  const open = view.case ? rows.find((row) => idOf(row) === view.case) : undefined;
  const hasEveryFilter = CONTROLS.every((id) => control(id).value === (view[id] ?? ""));
  byId("lost").hidden = hasEveryFilter && (!view.case || open !== undefined);
  // Back from a result must find the list as long as the reader had made it.
  const filters = addressOf({ ...view, case: "" });
  const size = Math.max(CASES_SHOWN, filters === listedFilters ? listedCases().length : 0);
  listedFilters = filters;
  if (open && !found.slice(0, size).includes(open)) found = [open, ...found.filter((row) => row !== open)];
  byId("list").replaceChildren(paged(found, size, (row) => showCase(row, row === open)));
}

/** Goes to the result that is open, or else to the top of the list. */
function goToList() {
  const open = byId("list").querySelector("[open] summary");
  if (open instanceof HTMLElement) return goTo(open);
  byId("cases").scrollIntoView();
  (byId("list").querySelector("summary") ?? byId("search")).focus({ preventScroll: true });
}

function showFilters() {
  for (const family of [...new Set(rows.map((row) => row.family))].sort()) byId("family").append(new Option(family, family));
  for (const [label] of data.columns) byId("device").append(new Option(label, label));
  for (const [kind, [words, holds]] of Object.entries(KINDS)) {
    if (rows.some(holds)) byId("status").append(new Option(words, kind));
  }
  for (const status of new Set(rows.map((row) => row.status))) {
    const [words, meaning] = STATUSES[status];
    byId("status").append(new Option(words, status));
    byId("statuses").append(make("dt", "", `${words} (${status})`), make("dd", "", meaning));
  }

  byId("filters").oninput = (event) => {
    const before = currentView();
    const view = { ...before, case: "", ...Object.fromEntries(CONTROLS.map((id) => [id, control(id).value])) };
    // All the keys of one search are one step for Back.
    if (event.target === byId("search") && before.search && !before.case) history.replaceState(null, "", addressOf(view));
    else remember(view);
    showList();
  };
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("filters").onreset = () => {
    remember({});
    showList();
  };
}

function showSlowest() {
  const timed = rows.filter((row) => row.seconds > 0).sort((a, b) => b.seconds - a.seconds);
  /** @param {Row} row */
  const line = (row) => {
    const time = make("span", "quiet", `${scaled(row.seconds, "s")} on ${row.device}`);
    return link({ case: idOf(row) }, "reason", make("code", "", row.name), time);
  };
  byId("slowest").append(paged(timed, 10, line));
  byId("slowest").hidden = timed.length === 0;
}
