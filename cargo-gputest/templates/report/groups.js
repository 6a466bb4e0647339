// @ts-check
// Results that have one cause: a finding's site, a kind of warning, a gap of the sanitizer, or a skip's reason.

/**
 * @typedef {object} Group
 * @property {string} section The id of the section that lists it.
 * @property {string} text
 * @property {Set<Row>} members
 */

/** @type {Map<string, Group>} By what an address knows each as. */
const groups = new Map();

/**
 * @param {Row} row
 * @param {string} section
 * @param {string} key
 * @param {string} text The first member's words stand for all.
 */
function join(row, section, key, text) {
  const id = `${section} ${key}`;
  const group = groups.get(id) ?? { section, text, members: new Set() };
  group.members.add(row);
  groups.set(id, group);
}

for (const row of rows) {
  const { sites, warnings, unsanitized, message = "" } = row.details;
  for (const [id, text] of sites ?? []) join(row, "findings", id, text);
  for (const warning of warnings ?? []) {
    const [headline] = warningText(warning).split("\n", 1);
    join(row, "warnings", `${row.family} ${warning.kind}`, `${row.family}, ${headline}`);
  }
  for (const reason of unsanitized ?? []) join(row, "unsanitized", reason, reason);
  if (row.tone === "skip") join(row, "skips", message, message);
}

/**
 * A line that leads to the results which it counts.
 * @param {string} text
 * @param {Row[]} members
 * @param {View} view
 */
function showReason(text, members, view) {
  const devices = [...grouped(members, (row) => row.device)];
  const counts = devices.map(([device, some]) => `${number(some.length)} on ${device}`).join(", ");
  return link(view, "reason", make("span", "", text), make("span", "quiet", counts));
}

function showGroups() {
  if (untested.size > 0) {
    const text = `${counted(untested.size, "case")} skipped on every device, and so never tested`;
    const line = showReason(text, skips.filter(KINDS.untested[1]), { status: "untested" });
    byId("skips").appendChild(line).classList.add("known");
  }
  for (const [section, own] of grouped([...groups], ([, group]) => group.section)) {
    own.sort(([, a], [, b]) => b.members.size - a.members.size);
    byId(section).append(paged(own, 15, ([group, { text, members }]) => showReason(text, [...members], { group })));
    byId(section).hidden = false;
  }
}
