// Long-term memories: a searchable list beside the chosen one.

/** @import { Memory, MemoryRecord, Server } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { routeTo } from "../shell/routes.js";
import { button, checkbox, options, searchBox } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Latest } from "../ui/latest.js";
import { describe, emptyNote, errorNote, toast } from "../ui/notices.js";
import { PagedList } from "../ui/paged-list.js";
import { memoryDetail } from "./detail.js";
import { addMemory, editMemory, forgetMemory } from "./dialogs.js";
import { KINDS, badges } from "./labels.js";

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
  /** @type {PagedList<Memory>} */
  #list = new PagedList({
    label: "Memories",
    load: (page, signal) => api.memories({ ...this.#filter(), ...page }, signal),
    row: memoryRow,
    empty: () =>
      this.#filter().q || this.#filter().kind
        ? emptyNote("No memory matches", "Try other words, or all kinds.")
        : emptyNote("No memories yet", "Say something lasting in the chat, or add a memory here."),
  });

  /** @param {Server} server */
  constructor(server) {
    this.#isOn = server.memory;
    this.#search.dataset.mainField = "";
    const add = button([icon("plus"), "Add memory"], () => this.#add(), "primary");
    const filters = [this.#kind, checkbox("Include superseded", this.#history)];
    this.element = el(
      "div",
      { class: "view memories" },
      el(
        "div",
        { class: "pane side" },
        el("header", {}, el("h1", { class: "grow" }, "Memories"), add),
        el("div", { class: "pane-tools" }, this.#search, el("div", { class: "cluster" }, filters)),
        this.#list.element,
      ),
      this.#detail,
    );
    if (!this.#isOn) {
      const note = emptyNote("Long-term memory is off", "The server was started with --no-memory.");
      note.classList.add("large");
      this.element = el("div", { class: "view" }, note);
    }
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
    return { q: this.#search.value.trim(), kind: this.#kind.value, history: this.#history.checked };
  }

  #reload() {
    this.#list.refresh();
    this.#latest.run(
      async (signal) => (this.#id ? api.memory(this.#id, signal) : null),
      (record) => this.#showDetail(record),
      (error) => {
        const all = el("a", { class: "button", href: routeTo("memories") }, "All memories");
        const note = hasCode(error, "not_found")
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
      pin: () => this.#pin(memory),
      forget: async () => (await forgetMemory(memory)) && location.replace(routeTo("memories")),
    });
    fill(this.#detail, detail);
    buttons()[focused]?.focus();
  }

  /** @param {Memory} memory */
  async #pin({ id, pinned }) {
    await api.changeMemory(id, { pinned: !pinned }).catch((error) => toast(describe(error)));
    this.#reload();
  }

  #add() {
    addMemory((memory) => {
      this.#search.value = this.#kind.value = "";
      if (memory && String(memory.id) !== this.#id) location.hash = routeTo("memories", memory.id);
      else this.#reload();
    });
  }
}

/** @param {Memory} memory */
const memoryRow = (memory) =>
  el(
    "a",
    { class: "row", href: routeTo("memories", memory.id) },
    el("span", { class: "excerpt", dir: "auto" }, memory.text),
    el("span", { class: "meta" }, badges(memory), when(memory.said)),
  );
