// One memory, with its source and history.

/** @import { Memory, MemoryRecord } from "../api/types.js" */
/** @import { Child } from "../ui/dom.js" */

import { handleButton, storedIn } from "../receipt/originals.js";
import { routeTo } from "../shell/routes.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { capitalised, count, moment } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badges } from "./labels.js";

/**
 * @param {MemoryRecord} record
 * @param {{ edit: () => unknown, pin: () => unknown, forget: () => unknown }} actions
 */
export function memoryDetail({ memory, predecessors, passages }, actions) {
  const back = { class: "button quiet when-narrow back", href: routeTo("memories") };
  const successor = memory.superseded_by;
  return el(
    "div",
    { class: "sheet" },
    el("a", back, icon("back"), "All memories"),
    el("div", { class: "meta" }, `Memory ${memory.id}`, badges(memory)),
    el("h2", { class: "memory-text said", dir: "auto" }, memory.text),
    successor !== null &&
      el("p", { class: "note" }, el("span", {}, "Replaced by ", link(successor))),
    el(
      "div",
      { class: "cluster" },
      button("Edit", actions.edit),
      button(memory.pinned ? "Unpin" : "Pin", actions.pin),
      button("Forget", actions.forget, "warning"),
    ),
    figures(memory),
    part(
      "Source",
      passages.length > 0
        ? el("ul", { class: "entries", "data-tone": "memories" }, passages.map(passageRow))
        : el("p", { class: "muted" }, "No stored message: it was added directly or imported."),
    ),
    predecessors.length > 0 &&
      part("Replaces", el("ul", { class: "entries" }, predecessors.map(predecessorRow))),
    part("History", el("ol", { class: "timeline" }, memory.history.map(eventRow))),
  );
}

/** @param {number} id */
const link = (id) => el("a", { href: routeTo("memories", id) }, `memory ${id}`);

/**
 * @param {string} title
 * @param {Child} content
 */
const part = (title, content) =>
  el("section", { class: "section stack", "aria-label": title }, el("h3", {}, title), content);

/** @param {Memory} memory */
function figures({ said, uses, importance, expires }) {
  const entries = Object.entries({
    Said: moment(said),
    Used: count(uses, "time"),
    Importance: importance.toFixed(2),
    Expires: expires ? moment(expires) : "never",
  });
  const pairs = entries.map(([term, value]) =>
    el("div", {}, el("dt", {}, term), el("dd", {}, value)),
  );
  return el("dl", { class: "figures" }, pairs);
}

/** @param {MemoryRecord["passages"][number]} passage */
const passageRow = ({ conversation, message, text }) =>
  el(
    "li",
    {},
    el("div", { class: "said" }, text),
    el(
      "div",
      { class: "meta" },
      handleButton(`m${message + 1}`, storedIn(conversation)),
      el("a", { href: routeTo("chat", conversation) }, conversation),
    ),
  );

/** @param {Memory} memory */
const predecessorRow = ({ id, text, said }) =>
  el(
    "li",
    {},
    el("div", { class: "said" }, text),
    el("div", { class: "meta" }, link(id), moment(said)),
  );

/** @param {Memory["history"][number]} event */
const eventRow = ({ at, action, why, text }) =>
  el(
    "li",
    {},
    el("p", {}, el("b", {}, capitalised(action)), why && `: ${why}`),
    text && el("blockquote", {}, text),
    el("p", { class: "meta" }, moment(at)),
  );
