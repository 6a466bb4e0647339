// @ts-check
// The top of the page, and putting it all together.

function showFacts() {
  const cases = new Set(rows.map(caseOf)).size;
  let facts = `${counted(rows.length, "result")} of ${counted(cases, "case")} on ${counted(data.columns.length, "device")}`;
  const started = new Date(data.started);
  if (data.started > 0 && !Number.isNaN(started.getTime())) facts += `, begun ${started.toISOString().slice(0, 16).replace("T", " ")} UTC`;
  byId("facts").textContent = facts;
}

/** A link to each kind of result that the run has, and a button for each section that is shown. */
function showShortcuts() {
  /** @type {[string, Tone, string, number][]} */
  const kinds = [
    ["failures", "bad", "failed", byTone.get("bad")?.length ?? 0],
    ["known", "known", "failed as expected", byTone.get("known")?.length ?? 0],
    ["pass", "good", "passed", byTone.get("good")?.length ?? 0],
    ["skip", "skip", "skipped", skips.length],
    ["untested", "known", `${untested.size === 1 ? "case" : "cases"} skipped on every device`, untested.size],
    ["warned", "known", "with warnings", rows.filter(KINDS.warned[1]).length],
    ["unsanitized", "known", "not sanitized", rows.filter(KINDS.unsanitized[1]).length],
  ];
  for (const [status, tone, words, count] of kinds) {
    if (count > 0) byId("kinds").append(link({ status }, tone, `${number(count)} ${words}`));
  }

  const search = byId("sections").appendChild(make("button", "", "Search"));
  search.onclick = () => goTo(byId("search"));
  for (const heading of document.querySelectorAll("section:not([hidden]) > h2")) {
    const button = byId("sections").appendChild(make("button", "", heading.textContent ?? ""));
    heading.setAttribute("tabindex", "-1");
    button.onclick = () => goTo(/** @type {HTMLElement} */ (heading));
  }
}

function followAddress() {
  const focused = listedCases().find((element) => element.contains(document.activeElement));
  showList();
  // Back from a result leaves the keyboard on that result.
  const same = listedCases().find((element) => element.dataset.id === focused?.dataset.id);
  if (same && !currentView().case) same.querySelector("summary")?.focus();
  else if (location.hash.length > 1) goToList();
}

showFacts();
showTimings();
showGrid();
showFilters();
showGroups();
showCoverage();
showSlowest();
showShortcuts();
addEventListener("popstate", followAddress);
followAddress();
