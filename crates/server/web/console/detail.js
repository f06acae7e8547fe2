// One request in the console: how it ended, its receipt, and what the model made of it.

/** @import { Account, Markdown, Request } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { api, hasCode } from "../api/client.js";
import { markdownView, parseMarkdown, plainView } from "../chat/markdown.js";
import { openOriginal, sentWith } from "../receipt/originals.js";
import { receiptPanel } from "../receipt/panel.js";
import { routeTo } from "../shell/routes.js";
import { el } from "../ui/dom.js";
import { capitalised, moment, number } from "../ui/format.js";
import { outcomeBadge, titleOf } from "./row.js";
import { savingsTable } from "./savings.js";

/** @typedef {{ request: Request, account: Account | null, markdown: Markdown | null }} Detail */

const NO_RECEIPT =
  "It has no receipt. Only the newest 50 of a conversation are kept, forgetting clears them, and a request that is passed through gets none.";

/** @type {Partial<Record<Request["outcome"], string>>} */
const NOTES = {
  running: "The reply has not ended yet. It appears here when it has.",
  cancelled: "The client hung up before the reply had ended.",
  unknown: "How it ended was not recorded.",
};

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Detail>}
 */
export async function loadDetail(id, signal) {
  // In this order, a request that has ended has its reply in the receipt.
  const request = await api.request(id, signal);
  const account = await api.receipt(id, signal).catch((error) => {
    if (hasCode(error, "not_found")) return null;
    throw error;
  });
  const [markdown] = await parseMarkdown([account?.reply ?? ""], signal);
  return { request, account, markdown };
}

/** @param {Detail} detail */
export function detailView({ request, account, markdown }) {
  const { id, source, created, conversation, project, outcome, savings } = request;
  const reader = sentWith(id);
  const model = request.model ?? account?.model;
  const origin = [moment(created), model, project, account?.receipt.tokenizer, id];
  const hasUsage = savings && savings.tokens + savings.baseline_tokens > 0;
  const lacksReceipt = !account && (outcome === "answered" || outcome === "unknown");
  return el(
    "div",
    { class: "sheet" },
    el(
      "div",
      {},
      el("h2", { class: "excerpt", dir: "auto" }, titleOf(request)),
      el(
        "p",
        { class: "meta" },
        outcomeBadge(request),
        source && el("span", { class: `badge ${source}` }, source),
        conversation && el("a", { href: routeTo("chat", conversation) }, conversation),
        el("span", {}, origin.filter(Boolean).join(" · ")),
      ),
    ),
    outcomeNote(request),
    account && replyView(account, markdown, reader),
    hasUsage &&
      savingsTable("Against the same request uncut", [["By reported usage", savings]], false),
    account && [receiptPanel(account.receipt, reader), handleForm(reader)],
    lacksReceipt && el("p", { class: "muted" }, NO_RECEIPT),
  );
}

/** @param {Request} request */
function outcomeNote({ outcome, status, code, error }) {
  if (outcome !== "failed" && outcome !== "refused") {
    return NOTES[outcome] && el("p", { class: "note" }, NOTES[outcome]);
  }
  const what = outcome === "refused" ? "ctxmem refused it" : "It failed";
  const signs = [status !== null && status >= 300 && `status ${status}`, code].filter(Boolean);
  const how = signs.length > 0 ? ` (${signs.join(", ")})` : "";
  const text = `${what}${how}.${error ? ` ${capitalised(error)}` : ""}`;
  return el("p", { class: "note error" }, text);
}

/** @param {Reader} reader */
function handleForm(reader) {
  const input = el("input", {
    required: true,
    size: 16,
    placeholder: "m12, m3-40 or a2",
    "aria-label": "Handle",
    spellcheck: "false",
    autocapitalize: "off",
  });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    openOriginal(input.value.trim(), reader);
  };
  const submit = el("button", { class: "button" }, "Show original");
  return el("form", { class: "cluster", onsubmit }, input, submit);
}

/**
 * @param {Account} account
 * @param {Markdown | null} markdown
 * @param {Reader} reader
 */
function replyView({ reply, usage }, markdown, reader) {
  const figures = Object.entries(usage ?? {}).flatMap(([name, value]) =>
    typeof value === "number" ? `${name.replaceAll("_", " ")} ${number(value)}` : [],
  );
  if (!reply && figures.length === 0) return null;
  const said = reply && (markdown ? markdownView(markdown, reader) : plainView(reply, reader));
  return el(
    "details",
    { class: "section", open: true },
    el("summary", {}, "Reply"),
    said && el("div", { class: "reply", tabindex: 0 }, said),
    figures.length > 0 && el("p", { class: "meta" }, `Reported usage: ${figures.join(" · ")}`),
  );
}
