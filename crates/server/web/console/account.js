// One context in the console: where it came from, its receipt, and what the model made of it.

/** @import { Account } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { richText } from "../chat/rich-text.js";
import { openOriginal, storedIn } from "../receipt/originals.js";
import { receiptPanel } from "../receipt/panel.js";
import { routeTo } from "../shell/routes.js";
import { el } from "../ui/dom.js";
import { foldedText } from "../ui/folding.js";
import { moment, number } from "../ui/format.js";

const LONGEST_REPLY_AT_FIRST = 2000;

/** @param {Account} account */
export function accountView(account) {
  const { conversation, source, model, created, receipt, id } = account;
  const reader = storedIn(conversation);
  const origin = [moment(created), model ?? "offline model", receipt.tokenizer, id];
  return el(
    "div",
    { class: "sheet" },
    el(
      "div",
      { class: "cluster spread" },
      el(
        "div",
        {},
        el("h2", {}, el("a", { href: routeTo("chat", conversation) }, conversation)),
        el(
          "p",
          { class: "meta" },
          el("span", { class: `badge ${source}` }, source),
          el("span", {}, origin.join(" · ")),
        ),
      ),
      handleForm(reader),
    ),
    receiptPanel(receipt, reader),
    replyView(account, reader),
  );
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
    "data-main-field": true,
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
 * @param {Reader} reader
 */
function replyView({ reply, usage }, reader) {
  const figures = Object.entries(usage ?? {}).flatMap(([name, value]) =>
    typeof value === "number" ? `${name.replaceAll("_", " ")} ${number(value)}` : [],
  );
  if (!reply && figures.length === 0) return null;
  /** @param {string} shown */
  const prose = (shown) => el("div", { class: "prose" }, richText(shown, reader, true));
  return el(
    "details",
    { class: "section", open: true },
    el("summary", {}, "Reply"),
    reply && foldedText(reply, prose, LONGEST_REPLY_AT_FIRST),
    figures.length > 0 && el("p", { class: "meta" }, `Reported usage: ${figures.join(" · ")}`),
  );
}
