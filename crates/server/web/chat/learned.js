// What the last turn did to long-term memory. Only ids are kept, and each text is read anew, so
// that nothing forgotten can show.

/** @import { Decision, Memory } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { forgetMemory } from "../memories/forgetting.js";
import { VERDICTS } from "../memories/labels.js";
import { routeTo } from "../shell/routes.js";
import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { Latest } from "../ui/latest.js";
import { errorNote } from "../ui/notices.js";

/** @typedef {(signal: AbortSignal) => Promise<HTMLElement | null>} Chip */

export class Learned {
  element = el("div", { class: "chips" });
  #latest = new Latest();
  /** @type {Chip[]} */
  #chips = [];
  #onDrawn;

  /** @param {() => void} onDrawn */
  constructor(onDrawn) {
    this.#onDrawn = onDrawn;
  }

  /** @param {Decision[]} decisions */
  show(decisions) {
    this.#chips = decisions.flatMap(({ verdict, memory, replaced, may_forget }) => [
      ...(verdict === "forget" ? [forgottenChip(replaced.length)] : []),
      ...(memory ? [chipOf(memory.id, storedView(verdict))] : []),
      ...may_forget.map(({ id }) => chipOf(id, offerView)),
    ]);
    this.refresh();
  }

  refresh() {
    fill(this.element);
    this.#latest.run(
      (signal) => Promise.all(this.#chips.map((chip) => chip(signal))),
      (chips) => {
        fill(this.element, chips);
        this.#onDrawn();
      },
      (error) => {
        const retry = () => this.refresh();
        fill(this.element, errorNote(error, retry));
      },
    );
  }
}

/**
 * @param {number} id
 * @param {(memory: Memory) => HTMLElement} view
 * @returns {Chip}
 */
const chipOf = (id, view) => async (signal) => {
  try {
    return view((await api.memory(String(id), signal)).memory);
  } catch (error) {
    if (hasCode(error, "not_found")) return null;
    throw error;
  }
};

/**
 * @param {number} deleted
 * @returns {Chip}
 */
const forgottenChip = (deleted) => async () => {
  const what = deleted > 0 ? count(deleted, "memory", "memories") : "those words";
  return el("p", { class: "learned" }, el("b", {}, VERDICTS.forget), ` ${what}, as you asked`);
};

/**
 * @param {Decision["verdict"]} verdict
 * @returns {(memory: Memory) => HTMLElement}
 */
const storedView =
  (verdict) =>
  ({ id, text, history }) =>
    el(
      "a",
      { class: "learned", href: routeTo("memories", id), title: history.at(-1)?.why },
      el("b", {}, VERDICTS[verdict]),
      " ",
      text,
    );

/** @param {Memory} memory */
const offerView = (memory) =>
  el(
    "div",
    { class: "note", role: "group", "aria-label": "Still remembered" },
    el("span", {}, el("b", {}, "Still remembered"), " ", memory.text),
    button("Forget", () => forgetMemory(memory), "warning"),
  );
