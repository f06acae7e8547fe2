// The account of one context: its size, its parts, and why each thing is in it.

/** @import * as T from "../api/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Reader } from "./originals.js" */

import { api } from "../api/client.js";
import { inPlainWords } from "../memories/errors.js";
import { routeTo } from "../shell/routes.js";
import { el } from "../ui/dom.js";
import { addRows } from "../ui/folding.js";
import { count, number } from "../ui/format.js";
import { fateLabel, fatesBar, fatesLegend, partsBar, partsLegend } from "./bars.js";
import { handleButton, storedIn, withHandles } from "./originals.js";

const FIRST_ROWS = 4;
const NOT_STORED =
  "It is not stored in this form. The last reply of a proxied conversation is stored with the next request.";

/**
 * @param {T.Receipt} receipt
 * @param {Reader} reader
 */
export function receiptPanel(receipt, reader) {
  /** @param {T.Fact} fact */
  const factRow = (fact) => factEntry(fact, reader);
  const hasNothingOld =
    receipt.messages.every(({ fate }) => fate === "kept") && receipt.memories_left_out.length === 0;
  return el(
    "div",
    { class: "receipt" },
    el("div", { class: "stack" }, headline(receipt), partsBar(receipt), partsLegend(receipt)),
    hasNothingOld && el("p", { class: "muted" }, "Everything fits, so nothing was left out."),
    section("Recalled", "recall", receipt.quotes, (quote) =>
      entry(quote.text, handleButton(quote.handle, reader), quote.why),
    ),
    section("From other conversations", "recall", receipt.past_quotes, pastQuoteEntry),
    section("Memories", "memories", receipt.memories, memoryEntry),
    section("Memories with no room", "left_out", receipt.memories_left_out, memoryEntry),
    section("Kept facts", "facts", receipt.facts, factRow),
    section("Facts with no room", "left_out", receipt.overflow, factRow, false),
    section("Summaries", "summary", receipt.summaries, (one) => summaryEntry(one, reader), false),
    section("Repairs", "index", receipt.repairs, (repair) =>
      entry(repair.how, handleButton(repair.handle, reader)),
    ),
    fates(receipt, reader),
  );
}

/** @param {T.Receipt} receipt */
function headline(receipt) {
  const { tokens, budget, original_tokens, estimated, compactions, search } = receipt;
  const details = [
    `${number(original_tokens)} uncut`,
    receipt.strategy,
    compactions > 0 && count(compactions, "compaction"),
    estimated && "counts are estimates",
    search?.keyword_only && `searched by keyword only: ${search.keyword_only}`,
    search?.unembedded && `${number(search.unembedded)} not embedded yet`,
  ];
  return el(
    "div",
    {},
    el("p", { class: "headline" }, el("b", {}, number(tokens)), ` of ${count(budget, "token")}`),
    el("p", { class: "muted small" }, details.filter(Boolean).join(" · ")),
  );
}

/**
 * @template Item
 * @param {string} title
 * @param {string} tone
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} row
 * @param {boolean} [open]
 */
function section(title, tone, items, row, open = true) {
  if (items.length === 0) return null;
  const list = el("ul", { class: "entries", "aria-label": title });
  return el(
    "details",
    { class: "section", "data-tone": tone, open },
    el("summary", {}, title, el("span", { class: "tally" }, number(items.length))),
    list,
    addRows(list, items, row, FIRST_ROWS),
  );
}

/**
 * @param {Child} text
 * @param {Child} source
 * @param {string} [why]
 */
const entry = (text, source, why) =>
  el(
    "li",
    {},
    el("div", { class: "said" }, text),
    el("div", { class: "meta" }, source, why && el("span", {}, why)),
  );

/** @param {T.Remembered} memory */
const memoryEntry = ({ id, text, why }) =>
  entry(text, el("a", { href: routeTo("memories", id) }, `memory ${id}`), why);

/** @param {T.PastQuote} quote */
function pastQuoteEntry({ conversation, handle, text, why }) {
  const link = el("a", { class: "clipped", href: routeTo("chat", conversation) }, conversation);
  /** @type {Reader} */
  const reader = (asked, portion, signal) => {
    const reading = storedIn(conversation)(asked, portion, signal);
    // With lines or a search, what is refused may be those.
    if (portion.lines || portion.search) return reading;
    return reading.catch(async (error) => {
      // A message that is missing and a conversation that is have the same code.
      const found = api.history(conversation, { limit: 1 }, signal);
      await found.catch(inPlainWords({ not_found: "That conversation is no longer there." }));
      return inPlainWords({ invalid_request: NOT_STORED, not_found: NOT_STORED })(error);
    });
  };
  return entry(text, [link, handleButton(handle, reader)], why);
}

/**
 * @param {T.Fact} fact
 * @param {Reader} reader
 */
export const factEntry = (fact, reader) =>
  entry(fact.text, handleButton(fact.handle, reader), fact.kind);

/**
 * @param {T.Summary} summary
 * @param {Reader} reader
 */
function summaryEntry(summary, reader) {
  const warnings = summary.introduced_errors.map(
    ({ claim, unsupported }) => `Removed, since its source lacks “${unsupported}”: ${claim}`,
  );
  if (summary.degraded) warnings.unshift(`Written without the model: ${summary.degraded}`);
  return entry(
    [
      ...summary.points.map((point) => el("p", {}, withHandles(point, reader))),
      ...warnings.map((warning) => el("p", { class: "note" }, warning)),
    ],
    handleButton(summary.source, reader),
    `${number(summary.source_tokens)} → ${count(summary.tokens, "token")} · ${summary.prompt}`,
  );
}

/**
 * @param {T.Receipt} receipt
 * @param {Reader} reader
 */
function fates(receipt, reader) {
  const list = el("ul", { class: "entries", "aria-label": "Messages" });
  /** @param {T.Stretch} stretch */
  const row = ({ fate, handle, why, original_tokens, tokens }) => {
    const change = `${fateLabel(fate)}: ${number(original_tokens)} → ${count(tokens, "token")}`;
    const element = entry(change, handleButton(handle, reader), why);
    element.dataset.tone = fate;
    return element;
  };
  return el(
    "details",
    { class: "section", open: true },
    el("summary", {}, "What became of the messages"),
    el("div", { class: "stack" }, fatesBar(receipt), fatesLegend(receipt), list),
    addRows(list, receipt.messages, row, FIRST_ROWS),
  );
}
