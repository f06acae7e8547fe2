// What the proxy saved or lost, by the usage that the provider reported.

/** @import { Savings, SavingsReport } from "../api/types.js" */

import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { capitalised, count, dollars, number } from "../ui/format.js";

/**
 * @param {number} amount
 * @param {(amount: number) => string} written
 * @param {[gain: string, loss: string]} marks
 */
const signed = (amount, written, [gain, loss]) =>
  el(
    "span",
    { class: amount < 0 ? "loss" : amount > 0 ? "gain" : "" },
    (amount < 0 ? loss : gain) + written(Math.abs(amount)),
  );

/** @param {number} amount */
const tokens = (amount) => count(amount, "token");

/**
 * Money where the model has a price, since fewer tokens can cost more once the cache is counted.
 * @param {Savings} savings
 */
export function savingView({ saved_tokens, saved_dollars }) {
  if (!saved_tokens && !saved_dollars) return el("span", {}, "nothing saved");
  if (saved_dollars === null) return signed(saved_tokens, tokens, ["saved ", "lost "]);
  return signed(saved_dollars, dollars, ["saved ", "lost "]);
}

/**
 * @param {string} caption
 * @param {[name: string, savings: Savings][]} rows
 * @param {boolean} [hasCounts] Whether to show how many requests each row is of.
 */
export function savingsTable(caption, rows, hasCounts = true) {
  const titles = ["Tokens", "Uncut", "Saved", "Cost", "Uncut", "Saved"];
  /** @param {number | null} amount */
  const money = (amount) => (amount === null ? "no price" : dollars(amount));
  /** @param {Savings} savings */
  const figures = (savings) => [
    ...(hasCounts ? [number(savings.requests)] : []),
    number(savings.tokens),
    number(savings.baseline_tokens),
    signed(savings.saved_tokens, number, ["", "−"]),
    money(savings.dollars),
    money(savings.baseline_dollars),
    savings.saved_dollars === null ? "no price" : signed(savings.saved_dollars, dollars, ["", "−"]),
  ];
  const head = [caption, ...(hasCounts ? ["Requests"] : []), ...titles];
  const lines = rows.map(([name, savings]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      figures(savings).map((figure) => el("td", {}, figure)),
    ),
  );
  const headings = head.map((title) => el("th", { scope: "col" }, title));
  const table = el("table", { "aria-label": caption }, el("thead", {}, el("tr", {}, headings)));
  table.append(el("tbody", {}, lines));
  return el("div", { class: "savings-table", tabindex: 0 }, table);
}

/**
 * The total as a button that opens the whole report.
 * @param {SavingsReport} report
 */
export function totalButton({ total, summary, days, projects }) {
  const open = () =>
    openDialog(
      "Savings",
      [
        el("p", {}, `${capitalised(summary)}.`),
        savingsTable(
          "Day",
          days.map((savings) => [savings.day, savings]),
        ),
        savingsTable(
          "Project",
          projects.map((savings) => [savings.project ?? "no project", savings]),
        ),
      ],
      "wide",
    );
  const label = [el("span", {}, count(total.requests, "proxied request")), " ", savingView(total)];
  const element = button(label, open, "total");
  element.title = "Show the savings by day and project";
  return element;
}
