// Every fact of the transcript against every strategy.

/** @import { Arm, Comparison, Fact } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { handleButton } from "../receipt/originals.js";
import { el } from "../ui/dom.js";
import { addRows } from "../ui/folding.js";

const FIRST_ROWS = 40;

/**
 * @param {Comparison} comparison
 * @param {Reader} reader
 */
export function factTable({ facts, arms }, reader) {
  if (facts.length === 0) {
    const text = "No instructions, requests, errors or ids were found, so only sizes compare.";
    return el("p", { class: "note" }, text);
  }
  /**
   * @param {Fact} fact
   * @param {number} index
   */
  const row = ({ text, kind, handle }, index) =>
    el(
      "tr",
      {},
      el(
        "th",
        { scope: "row" },
        el("div", { class: "said" }, text),
        el("div", { class: "meta" }, handleButton(handle, reader), kind),
      ),
      arms.map((arm) => cell(arm, index)),
    );
  const headings = ["Fact", ...arms.map(({ strategy }) => strategy)];
  const body = el("tbody");
  const table = el(
    "table",
    { "aria-label": "Facts by strategy" },
    el("thead", {}, el("tr", {}, ...headings.map((text) => el("th", { scope: "col" }, text)))),
    body,
  );
  return el(
    "section",
    { class: "card stack" },
    el("h2", {}, "Fact by fact"),
    el("p", { class: "muted small" }, "Code finds these in the transcript, then in each context."),
    el("div", { class: "fact-table", tabindex: 0 }, table),
    addRows(body, facts, row, FIRST_ROWS),
  );
}

/**
 * @param {Arm} arm
 * @param {number} index
 */
function cell(arm, index) {
  const verdict = arm.kept[index] ? "kept" : "lost";
  return el("td", {}, arm.receipt ? el("span", { class: `badge ${verdict}` }, verdict) : "–");
}
