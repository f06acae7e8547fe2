// A list of links that the server gives a page at a time.

/** @import { Page } from "../api/types.js" */

import { button } from "./controls.js";
import { el, fill } from "./dom.js";
import { Latest } from "./latest.js";
import { errorNote } from "./notices.js";

const PAGE = 50;
const LARGEST_PAGE = 500;

/**
 * @template Item
 * @typedef {object} Source
 * @property {string} label
 * @property {(page: { offset: number, limit: number }, signal: AbortSignal) => Promise<Page<Item>>} load
 * @property {(item: Item) => HTMLElement} row
 * @property {() => HTMLElement} empty
 * @property {(items: Item[]) => void} [onLoaded]
 */

/** @template Item */
export class PagedList {
  #source;
  #list;
  #footer = el("div", { class: "list-footer" });
  #latest = new Latest();
  /** @type {Item[]} */
  #items = [];
  /** @type {Map<string, HTMLElement>} By content, so that a refresh leaves unchanged rows alone. */
  #rows = new Map();
  #footerState = "";
  #current = "";

  /** @param {Source<Item>} source */
  constructor(source) {
    this.#source = source;
    this.#list = el("ul", { class: "rows", "aria-label": source.label });
    this.element = el("div", { class: "scroll" }, this.#list, this.#footer);
  }

  get isBusy() {
    return this.#latest.isBusy;
  }

  /** Loads the first page. */
  restart() {
    this.element.scrollTop = 0;
    return this.#load([], PAGE);
  }

  /** Loads again as many rows as are shown. */
  refresh() {
    return this.#load([], Math.max(PAGE, this.#items.length));
  }

  /** @param {string} href The link to mark as the current one. */
  mark(href) {
    this.#current = href;
    for (const link of this.#list.querySelectorAll("a")) {
      link.ariaCurrent = link.getAttribute("href") === href ? "true" : null;
    }
  }

  /**
   * @param {Item[]} kept
   * @param {number} wanted The number of rows in all.
   */
  #load(kept, wanted) {
    return this.#latest.run(
      async (signal) => {
        const items = [...kept];
        let hasMore = true;
        while (hasMore && items.length < wanted) {
          const limit = Math.min(LARGEST_PAGE, wanted - items.length);
          const page = await this.#source.load({ offset: items.length, limit }, signal);
          items.push(...page.items);
          hasMore = page.next_offset !== null && page.items.length > 0;
        }
        return { items, hasMore };
      },
      ({ items, hasMore }) => {
        this.#showRows(items);
        this.#showFooter(hasMore);
        this.#source.onLoaded?.(items);
      },
      (error) => {
        const retry = () => this.#load(kept, wanted);
        if (this.#footerState !== String(error)) fill(this.#footer, errorNote(error, retry));
        this.#footerState = String(error);
      },
    );
  }

  /** @param {Item[]} items */
  #showRows(items) {
    const before = this.#rows;
    this.#items = items;
    this.#rows = new Map();
    for (const item of items) {
      const content = JSON.stringify(item);
      this.#rows.set(content, before.get(content) ?? el("li", {}, this.#source.row(item)));
    }
    for (const [content, row] of before) if (!this.#rows.has(content)) row.remove();
    let next = this.#list.firstElementChild;
    for (const row of this.#rows.values()) {
      if (row === next) next = row.nextElementSibling;
      else this.#list.insertBefore(row, next);
    }
    this.mark(this.#current);
  }

  /** @param {boolean} hasMore */
  #showFooter(hasMore) {
    const showMore = () => this.#load(this.#items, this.#items.length + PAGE);
    const content = hasMore
      ? button("Show more", showMore, "quiet")
      : this.#items.length === 0 && this.#source.empty();
    const state = content ? content.textContent : "";
    if (state !== this.#footerState) fill(this.#footer, content);
    this.#footerState = state;
  }
}
