// One strategy's result: its size, and the facts that it loses.

/** @import { Arm, Fact, Receipt } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { partsBar, partsLegend } from "../receipt/bars.js";
import { withHandles } from "../receipt/originals.js";
import { factEntry, receiptPanel } from "../receipt/panel.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { addRows, foldedText } from "../ui/folding.js";
import { capitalised, count, number } from "../ui/format.js";

const FIRST_LOSSES = 4;
const FIRST_MESSAGES = 100;
const LONGEST_AT_FIRST = 20_000;

/** @type {Record<string, string>} */
const DESCRIPTIONS = {
  none: "The system prompt and the newest message",
  buffer: "Everything, or an error",
  window: "The last few turns",
  truncate: "The newest messages that fit",
  summary: "A rolling summary and recent turns",
  mask: "Old tool results are put aside first",
  tiered: "Recent turns, points, then conclusions",
  managed: "A log of turns, and recall",
};

/**
 * @param {Arm} arm
 * @param {Fact[]} facts
 * @param {Reader} reader
 */
export const armCard = (arm, facts, reader) =>
  el(
    "section",
    { class: "card arm", "aria-label": arm.strategy },
    el(
      "div",
      {},
      el("h2", {}, arm.strategy),
      el("p", { class: "muted small" }, DESCRIPTIONS[arm.strategy]),
    ),
    arm.receipt
      ? outcome(arm, arm.receipt, facts, reader)
      : el("p", { class: "note" }, capitalised(arm.error ?? "It made no context.")),
  );

/**
 * @param {Arm} arm
 * @param {Receipt} receipt
 * @param {Fact[]} facts
 * @param {Reader} reader
 */
function outcome(arm, receipt, facts, reader) {
  const lost = facts.filter((_, index) => !arm.kept[index]);
  const kept = el("b", {}, number(facts.length - lost.length));
  const list = el("ul", { class: "entries", "data-tone": "lost", "aria-label": "Lost facts" });
  const openReceipt = () =>
    openDialog(`Receipt of ${arm.strategy}`, receiptPanel(receipt, reader), "wide");
  return [
    el(
      "div",
      { class: "cluster spread baseline" },
      facts.length > 0 &&
        el("p", { class: "headline" }, kept, ` of ${count(facts.length, "fact")} kept`),
      el("p", { class: "muted small size" }, count(receipt.tokens, "token")),
    ),
    el("div", { class: "stack" }, partsBar(receipt), partsLegend(receipt)),
    el(
      "div",
      { class: "section stack" },
      facts.length > 0 && el("h3", {}, lost.length ? `Loses ${number(lost.length)}` : "Loses none"),
      list,
      addRows(list, lost, (fact) => factEntry(fact, reader), FIRST_LOSSES),
    ),
    el(
      "div",
      { class: "cluster" },
      button("Read the context", () => openContext(arm, reader)),
      button("Receipt", openReceipt),
    ),
  ];
}

/**
 * @param {Arm} arm
 * @param {Reader} reader
 */
function openContext({ strategy, context }, reader) {
  /** @param {string} shown */
  const block = (shown) => el("pre", {}, withHandles(shown, reader));
  /** @param {Arm["context"][number]} message */
  const row = ({ role, text, tool_calls }) => {
    const calls = tool_calls.map((call) => `call ${call.name} ${call.arguments}`);
    const whole = [text, ...calls].filter(Boolean).join("\n");
    const badge = el("span", { class: "badge" }, role);
    return el("li", {}, badge, foldedText(whole, block, LONGEST_AT_FIRST));
  };
  const list = el("ol", { class: "sent" });
  const more = addRows(list, context, row, FIRST_MESSAGES);
  openDialog(`What the model sees under ${strategy}`, [list, more], "wide");
}
