// A context as bars: its parts against the budget, and the fate of the conversation's messages.

/** @import { Receipt } from "../api/types.js" */

import { el } from "../ui/dom.js";
import { number } from "../ui/format.js";

/** @type {Record<string, string>} In the order of the context. */
const PARTS = {
  system: "System prompt",
  tools: "Tools",
  state: "Working state",
  pinned: "Pinned",
  facts: "Kept facts",
  summary: "Summary",
  index: "Index",
  recent: "Recent turns",
  memories: "Memories",
  recall: "Recalled",
  newest: "Newest message",
  framing: "Framing",
};

/** Beyond this many, stretches are thinner than a pixel, and are added up by fate. */
const MOST_STRETCHES = 200;

/** @typedef {{ tone: string, label: string, tokens: number }} Segment */

/** @param {string} fate */
export const fateLabel = (fate) => fate.replace("_", " ");

/**
 * @param {Receipt} receipt
 * @returns {Segment[]}
 */
function parts(receipt) {
  const used = Object.entries(receipt.parts).filter(([, tokens]) => tokens > 0);
  const order = Object.keys(PARTS);
  used.sort(([one], [other]) => order.indexOf(one) - order.indexOf(other));
  return [
    ...used.map(([tone, tokens]) => ({ tone, label: PARTS[tone] ?? tone, tokens })),
    { tone: "free", label: "Free", tokens: receipt.budget - receipt.tokens },
  ];
}

/**
 * @param {Receipt} receipt
 * @returns {Segment[]}
 */
const stretches = (receipt) =>
  receipt.messages.map(({ fate, original_tokens }) => ({
    tone: fate,
    label: fateLabel(fate),
    tokens: original_tokens,
  }));

/** @param {Segment[]} segments */
function totals(segments) {
  /** @type {Map<string, Segment>} */
  const sums = new Map();
  for (const segment of segments) {
    const tokens = segment.tokens + (sums.get(segment.tone)?.tokens ?? 0);
    sums.set(segment.tone, { ...segment, tokens });
  }
  return [...sums.values()];
}

/** @param {Segment} segment */
const caption = ({ label, tokens }) => `${label} ${number(tokens)}`;

/**
 * @param {string} name
 * @param {Segment[]} segments
 * @param {string} [style]
 */
function bar(name, segments, style = "") {
  const filled = segments.filter(({ tokens }) => tokens > 0);
  const pieces = filled.map((segment) => {
    const piece = el("span", { "data-tone": segment.tone, title: caption(segment) });
    piece.style.flexGrow = String(segment.tokens);
    return piece;
  });
  const label = `${name}: ${totals(filled).map(caption).join(", ")}`;
  return el("span", { class: `bar ${style}`, role: "img", "aria-label": label }, pieces);
}

/** @param {Segment[]} segments */
function legend(segments) {
  const entries = segments.map(({ tone, label, tokens }) =>
    el("li", { "data-tone": tone }, el("span", {}, label), " ", el("b", {}, number(tokens))),
  );
  return el("ul", { class: "legend" }, entries);
}

/** @param {Receipt} receipt */
export const partsBar = (receipt) => bar("Tokens by part", parts(receipt));

/** @param {Receipt} receipt */
export const partsLegend = (receipt) => legend(parts(receipt));

/** @param {Receipt} receipt */
export function fatesBar(receipt) {
  const all = stretches(receipt);
  return bar("Tokens by fate", all.length > MOST_STRETCHES ? totals(all) : all, "thin");
}

/** @param {Receipt} receipt */
export const fatesLegend = (receipt) => legend(totals(stretches(receipt)));

/** @param {{ tokens: number, budget: number }} figures */
export const usageBar = ({ tokens, budget }) =>
  bar(
    "Tokens",
    [
      { tone: "recent", label: "Used", tokens },
      { tone: "free", label: "Free", tokens: budget - tokens },
    ],
    "thin",
  );
