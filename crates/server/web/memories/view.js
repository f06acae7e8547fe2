// Long-term memories: a searchable list beside the chosen one.

/** @import { Memory, MemoryRecord, Server } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { routeTo } from "../shell/routes.js";
import { button, checkbox, options, searchBox } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { count, number, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Latest } from "../ui/latest.js";
import { describe, emptyNote, errorNote, toast } from "../ui/notices.js";
import { PagedList } from "../ui/paged-list.js";
import { memoryDetail } from "./detail.js";
import { addMemory, editMemory, replaceMemory } from "./dialogs.js";
import { inPlainWords } from "./errors.js";
import { forgetMemory, onForgotten } from "./forgetting.js";
import { KINDS, badges } from "./labels.js";
import { WaitingNote } from "./waiting.js";

/** The server counts no more matches of a search than this. */
const COUNTED_MATCHES = 500;
const LONGEST_SEARCH = 500;

export class MemoriesView {
  #isOn;
  #id = "";
  #latest = new Latest();
  #detail = el("section", { class: "pane scroll padded detail", "aria-label": "Memory" });
  #search = searchBox("Search memories", () => this.#list.restart());
  #kind = el(
    "select",
    { "aria-label": "Filter by kind", onchange: () => this.#list.restart() },
    el("option", { value: "" }, "All kinds"),
    options(KINDS),
  );
  #history = el("input", { onchange: () => this.#list.restart() });
  #pinned = el("input", { onchange: () => this.#list.restart() });
  #count = el("p", { class: "meta", role: "status" });
  #waiting = new WaitingNote(() => this.#list.refresh());
  /** @type {PagedList<Memory>} */
  #list = new PagedList({
    label: "Memories",
    load: (page, signal) => this.#loadPage(page, signal),
    row: memoryRow,
    empty: () => {
      const { q, kind, pinned } = this.#filter();
      return q || kind || pinned
        ? emptyNote("No memory matches", "Try other words, or fewer filters.")
        : emptyNote("No memories yet", "Say something lasting in the chat, or add a memory here.");
    },
  });

  /** @param {Server} server */
  constructor(server) {
    this.#isOn = server.memory;
    this.#search.dataset.mainField = "";
    this.#search.maxLength = LONGEST_SEARCH;
    const onAdd = () => addMemory((memory) => this.#showStored(memory));
    const add = button([icon("plus"), "Add memory"], onAdd, "primary");
    const filters = el(
      "div",
      { class: "cluster" },
      this.#kind,
      checkbox("Pinned only", this.#pinned),
      checkbox("Include superseded", this.#history),
    );
    this.element = el(
      "div",
      { class: "view memories" },
      el(
        "div",
        { class: "pane side" },
        el("header", {}, el("h1", { class: "grow" }, "Memories"), add),
        el(
          "div",
          { class: "pane-tools" },
          this.#search,
          filters,
          this.#waiting.element,
          this.#count,
        ),
        this.#list.element,
      ),
      this.#detail,
    );
    if (!this.#isOn) {
      const note = emptyNote("Long-term memory is off", "The server was started with --no-memory.");
      note.classList.add("large");
      this.element = el("div", { class: "view" }, note);
    }
    onForgotten(() => {
      fill(this.#detail);
      this.#reload();
    });
  }

  /** @param {string} id */
  show(id) {
    if (!this.#isOn) return;
    this.#id = id;
    this.element.dataset.pane = id ? "detail" : "list";
    this.#list.mark(routeTo("memories", id));
    this.#reload();
  }

  #filter() {
    return {
      q: this.#search.value.trim(),
      kind: this.#kind.value,
      pinned: this.#pinned.checked,
      history: this.#history.checked,
    };
  }

  /**
   * @param {{ offset: number, limit: number }} page
   * @param {AbortSignal} signal
   */
  async #loadPage(page, signal) {
    const filter = this.#filter();
    const found = await api.memories({ ...filter, ...page }, signal).catch(inPlainWords());
    this.#count.textContent = tally(found.total, filter.q !== "");
    return found;
  }

  #reload() {
    this.#list.refresh();
    this.#waiting.load();
    this.#latest.run(
      async (signal) => (this.#id ? api.memory(this.#id, signal).catch(inPlainWords()) : null),
      (record) => this.#showDetail(record),
      (error) => {
        const all = el("a", { class: "button", href: routeTo("memories") }, "All memories");
        // An address may hold anything in the place of a number.
        const note =
          hasCode(error, "not_found") || hasCode(error, "invalid_request")
            ? emptyNote(`There is no memory ${this.#id}`, "It may have been forgotten.", all)
            : errorNote(error, () => this.#reload());
        fill(this.#detail, note);
      },
    );
  }

  /** @param {MemoryRecord | null} record */
  #showDetail(record) {
    if (!record) {
      const note = emptyNote("Choose a memory", "See where it was said and how it has changed.");
      note.classList.add("large");
      fill(this.#detail, note);
      return;
    }
    const { memory } = record;
    const buttons = () => [...this.#detail.querySelectorAll("button")];
    const focused = buttons().findIndex((one) => one === document.activeElement);
    const detail = memoryDetail(record, {
      edit: async () => (await editMemory(memory)) && this.#reload(),
      replace: () => replaceMemory(memory, (successor) => this.#showStored(successor)),
      pin: () => this.#pin(memory),
      forget: async () => (await forgetMemory(memory)) && location.replace(routeTo("memories")),
    });
    fill(this.#detail, detail);
    buttons()[focused]?.focus();
  }

  /** @param {Memory} memory */
  async #pin({ id, pinned }) {
    await api
      .changeMemory(id, { pinned: !pinned })
      .catch(inPlainWords())
      .catch((error) => toast(describe(error)));
    this.#reload();
  }

  /** @param {Memory | null} memory */
  #showStored(memory) {
    this.#search.value = this.#kind.value = "";
    this.#pinned.checked = false;
    if (memory && String(memory.id) !== this.#id) location.hash = routeTo("memories", memory.id);
    else this.#reload();
  }
}

/**
 * @param {number} total
 * @param {boolean} isSearch
 */
function tally(total, isSearch) {
  if (!isSearch) return count(total, "memory", "memories");
  return total < COUNTED_MATCHES
    ? count(total, "match", "matches")
    : `${number(total)} matches or more`;
}

/** @param {Memory} memory */
const memoryRow = (memory) =>
  el(
    "a",
    { class: "row", href: routeTo("memories", memory.id) },
    el("span", { class: "excerpt", dir: "auto" }, memory.text),
    el("span", { class: "meta" }, badges(memory), when(memory.said)),
  );
