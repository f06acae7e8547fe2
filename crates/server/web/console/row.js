// One request in the console's list.

/** @import { Request } from "../api/types.js" */

import { usageBar } from "../receipt/bars.js";
import { routeTo } from "../shell/routes.js";
import { el } from "../ui/dom.js";
import { number, when } from "../ui/format.js";
import { savingView } from "./savings.js";

/** @param {Request} request */
export function outcomeBadge({ outcome, status }) {
  const isError = outcome === "failed" || outcome === "refused";
  // An error inside a stream comes after a 200.
  const code = isError && status !== null && status >= 300 ? ` ${status}` : "";
  return el("span", { class: `badge ${outcome}` }, outcome + code);
}

/** @param {Request} request */
export const titleOf = ({ question, conversation, model, source }) =>
  question ?? conversation ?? model ?? `A request to the ${source ?? "server"}`;

/** @param {Request} request */
export function requestRow(request) {
  const { id, source, created, conversation, project, budget, tokens, original_tokens } = request;
  const isFitted = tokens !== null && original_tokens !== null && budget !== null;
  const place = [source, project, conversation].filter(Boolean).join(" · ");
  return el(
    "a",
    { class: "row", href: routeTo("console", id) },
    el(
      "span",
      { class: "cluster spread unbroken" },
      el("span", { class: "clipped question", dir: "auto" }, titleOf(request)),
      " ",
      outcomeBadge(request),
    ),
    isFitted && usageBar({ tokens, budget }),
    isFitted &&
      el(
        "span",
        { class: "meta spread" },
        `${number(original_tokens)} → ${number(tokens)} tokens `,
        rowSaving(request),
      ),
    el(
      "span",
      { class: "meta spread unbroken" },
      el("span", { class: "clipped" }, place),
      " ",
      when(created),
    ),
  );
}

/** @param {Request} request */
function rowSaving({ savings, outcome }) {
  if (savings && savings.baseline_tokens + savings.tokens > 0) return savingView(savings);
  return savings && outcome === "answered" && el("span", {}, "no usage reported");
}
