// @ts-check
// Where the wrong elements of a buffer or a texture lie.

/** @type {[string, string, string][]} The character of a cell, its class, and what it means. */
const CELLS = [
  [".", "right", "right"],
  ["#", "wrong", "wrong"],
  ["+", "partly", "partly wrong"],
  ["?", "unwritten", "never written"],
];

/** @param {Picture} picture */
function showPicture({ caption, rows: lines }) {
  const cells = lines.join("");
  const kinds = CELLS.filter(([symbol]) => cells.includes(symbol));
  const grid = make("div", "cells");
  grid.style.gridTemplateColumns = `repeat(${lines[0]?.length ?? 1}, minmax(0, 14px))`;
  for (const cell of cells) grid.append(make("i", CELLS.find(([symbol]) => symbol === cell)?.[1] ?? ""));
  grid.setAttribute("role", "img");
  grid.setAttribute("aria-label", `Where the wrong elements lie, among ${caption}`);
  const legend = kinds.map(([, name, meaning]) => make("span", "key", make("i", name), meaning));
  return make("figure", "picture", grid, make("figcaption", "quiet", caption, ...legend));
}
