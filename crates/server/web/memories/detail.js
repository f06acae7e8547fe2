// One memory, with its source and history.

/** @import { Memory, MemoryRecord } from "../api/types.js" */
/** @import { Child } from "../ui/dom.js" */

import { handleButton, storedIn } from "../receipt/originals.js";
import { routeTo } from "../shell/routes.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { capitalised, count, moment } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badges, isExpired } from "./labels.js";

/** @type {Record<string, string>} Where the server's name for an event is not plain. */
const EVENTS = { detached: "Source deleted", given: "Kept in these words" };

/**
 * @param {MemoryRecord} record
 * @param {Record<"edit" | "replace" | "pin" | "forget", () => unknown>} actions
 */
export function memoryDetail({ memory, predecessors, passages }, actions) {
  const back = { class: "button quiet when-narrow back", href: routeTo("memories") };
  const successor = memory.superseded_by;
  const fields = Object.entries(memory.metadata);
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
      successor === null && [
        button("Edit", actions.edit),
        !isExpired(memory) && button("Replace", actions.replace),
        button(memory.pinned ? "Unpin" : "Pin", actions.pin),
      ],
      button("Forget", actions.forget, "warning"),
    ),
    figures(memory),
    fields.length > 0 && part("Metadata", terms(fields)),
    part("Source", sources(memory, passages)),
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
function figures({ speaker, said, held_from, held_until, uses, importance, expires }) {
  const entries = Object.entries({
    Speaker: speaker,
    Said: moment(said),
    "Held from": held_from && moment(held_from),
    "Held until": held_until && moment(held_until),
    Used: count(uses, "time"),
    Importance: importance.toFixed(2),
    Expires: expires ? moment(expires) : "never",
  });
  return terms(entries.filter(([, value]) => value));
}

/** @param {[string, unknown][]} entries */
function terms(entries) {
  const pairs = entries.map(([term, value]) =>
    el("div", {}, el("dt", {}, term), el("dd", { dir: "auto" }, String(value))),
  );
  return el("dl", { class: "figures" }, pairs);
}

/**
 * @param {Memory} memory
 * @param {MemoryRecord["passages"]} passages
 */
function sources({ history }, passages) {
  const isDetached = history.some(({ action }) => action === "detached");
  const absence = isDetached
    ? "A message that said it was deleted."
    : passages.length === 0 && "No stored message: it was added directly or imported.";
  return [
    passages.length > 0 &&
      el("ul", { class: "entries", "data-tone": "memories" }, passages.map(passageRow)),
    absence && el("p", { class: "muted" }, absence),
  ];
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
    el("p", {}, el("b", {}, EVENTS[action] ?? capitalised(action)), why && `: ${why}`),
    text && el("blockquote", {}, text),
    el("p", { class: "meta" }, moment(at)),
  );
