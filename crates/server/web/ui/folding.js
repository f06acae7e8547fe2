// Long lists and long texts, shown in part until the reader asks for more.

/** @import { Child } from "./dom.js" */

import { button } from "./controls.js";
import { el, fill } from "./dom.js";
import { number } from "./format.js";

const ROWS_AT_ONCE = 200;

/**
 * Adds the first rows to `list`, and returns a button for further ones.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item, index: number) => HTMLElement} row
 * @param {number} first
 */
export function addRows(list, items, row, first) {
  let shown = 0;
  /** @param {number} rows */
  const add = (rows) => {
    list.append(...items.slice(shown, shown + rows).map((item, at) => row(item, shown + at)));
    shown += rows;
    more.textContent = `Show ${number(Math.min(ROWS_AT_ONCE, items.length - shown))} more`;
    more.hidden = shown >= items.length;
  };
  const more = button("", () => add(ROWS_AT_ONCE), "quiet more");
  add(first);
  return more;
}

/**
 * @param {string} text
 * @param {(text: string) => Child} render
 * @param {number} longest The characters to show at first.
 */
export function foldedText(text, render, longest) {
  if (text.length <= longest) return el("div", {}, render(text));
  const opening = text.slice(0, longest).replace(/[\ud800-\udbff]$/, "");
  const label = `Show all ${number(text.length)} characters`;
  const showAll = button(label, () => fill(element, render(text)), "quiet more");
  const element = el("div", {}, render(`${opening}…`), showAll);
  return element;
}
