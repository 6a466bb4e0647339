// @ts-check
// Families by devices. What has failed comes first both ways, so a red run shows red at any width.

const TONE_WORDS = Object.fromEntries(TONES);

/**
 * An unexpected pass fails the run, but is good news of the kernel. So it is counted apart.
 * @param {Row} row
 */
const outcomeWords = (row) => (row.status === "xpass" ? statusWords(row) : TONE_WORDS[row.tone]);

/**
 * @param {Row[] | undefined} cell
 * @param {View} view
 */
function showCell(cell, view) {
  if (!cell) return make("td", "quiet", "no results");
  const shares = make("span", "shares");
  const counts = link(view, cell.some(KINDS.failures[1]) ? "failing" : "");
  // The rows are in the order of their tones.
  for (const [words, members] of grouped(cell, outcomeWords)) {
    const { tone } = members[0];
    counts.append(counts.firstChild ? ", " : "", make("span", tone, `${number(members.length)} ${words}`));
    shares.appendChild(make("span", tone)).style.flexGrow = String(members.length);
  }
  const warned = cell.filter(KINDS.warned[1]).length;
  if (warned > 0) counts.append("; ", make("span", "known", `${number(warned)} with warnings`));
  counts.append(shares);
  return make("td", "", counts);
}

/**
 * The heading of a row. It stays in view, and so names the devices on which the family has failed.
 * @param {string} family
 * @param {Row[]} members
 */
function showFamily(family, members) {
  const heading = make("th", "", family ? make("code", "", family) : "all");
  const failing = new Set(members.filter(KINDS.failures[1]).map((row) => row.device));
  if (failing.size > 0 && data.columns.length > 1) heading.append(make("div", "bad where", `fails on ${[...failing].join(", ")}`));
  heading.setAttribute("scope", "row");
  return heading;
}

function showGrid() {
  const failures = grouped(byTone.get("bad") ?? [], (row) => row.device);
  /** @param {[string, string]} column */
  const failuresOn = ([label]) => failures.get(label)?.length ?? 0;
  const columns = [...data.columns].sort((a, b) => failuresOn(b) - failuresOn(a));
  const heads = columns.map(([label, kind]) => make("th", "", label, make("div", "quiet", kind)));
  byId("grid").append(make("thead", "", make("tr", "", make("td", ""), ...heads)));

  const families = [...grouped(rows, (row) => row.family)];
  /** @param {[string, Row[]]} entry Its rows have the failures first. */
  const fails = ([, [first]]) => Number(first.tone === "bad");
  families.sort((a, b) => fails(b) - fails(a) || (a[0] < b[0] ? -1 : 1));
  const body = byId("grid").appendChild(make("tbody", ""));
  for (const [family, members] of [/** @type {[string, Row[]]} */ (["", rows]), ...families]) {
    const cells = grouped(members, (row) => row.device);
    const shown = columns.map(([device]) => showCell(cells.get(device), { family, device }));
    body.append(make("tr", "", showFamily(family, members), ...shown));
  }

  const frame = byId("grid-frame");
  const sayWhatIsHidden = () => {
    const hidden = [];
    if (frame.scrollWidth > frame.clientWidth) hidden.push(`sideways for all ${counted(columns.length, "device")}`);
    if (frame.scrollHeight > frame.clientHeight) hidden.push(`down for all ${number(families.length)} families`);
    byId("grid-hint").textContent = hidden.length > 0 ? `Scroll the table ${hidden.join(", and ")}.` : "";
  };
  addEventListener("resize", sayWhatIsHidden);
  sayWhatIsHidden();
}
