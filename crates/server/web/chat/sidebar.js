// The list of conversations, and a search of all that was said in them.

/** @import { Conversation, Passage } from "../api/types.js" */
/** @import { Pending } from "./outbox.js" */

import { api } from "../api/client.js";
import { handleButton, storedIn } from "../receipt/originals.js";
import { routeTo } from "../shell/routes.js";
import { searchBox } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { count, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { emptyNote } from "../ui/notices.js";
import { PagedList } from "../ui/paged-list.js";

export class Sidebar {
  #search = searchBox("Search messages", () => this.#find());
  #unsent = el("ul", { class: "rows", "aria-label": "Conversations not yet stored" });
  #conversations;
  #passages = new PagedList({
    label: "Search results",
    load: (page, signal) => api.search({ q: this.#search.value.trim(), ...page }, signal),
    row: passageRow,
    empty: () => emptyNote("Nothing found", "No message has these words. Try fewer or others."),
  });

  /**
   * @param {() => Pending[]} firstPending The first unanswered message of each conversation.
   * @param {() => void} onChosen
   */
  constructor(firstPending, onChosen) {
    this.#conversations = new PagedList({
      label: "Conversations",
      load: api.conversations,
      row: conversationRow,
      empty: () => emptyNote("No conversations yet", "Those you start here or proxy are listed."),
      onLoaded: (stored) => {
        const names = new Set(stored.map(({ name }) => name));
        const unsent = firstPending().filter(
          ({ conversation, position }) => position === 0 && !names.has(conversation),
        );
        fill(this.#unsent, unsent.map(unsentRow));
      },
    });
    this.#conversations.element.prepend(this.#unsent);
    this.#passages.element.hidden = true;
    const start = el("a", { class: "button", href: routeTo("chat") }, icon("plus"), "New chat");
    /** @param {{ target: Element }} event */
    const onclick = ({ target }) => target.closest("a") && onChosen();
    this.element = el(
      "aside",
      { class: "pane side conversations", "aria-label": "Conversations", onclick },
      el("div", { class: "pane-tools" }, start, this.#search),
      this.#conversations.element,
      this.#passages.element,
    );
  }

  /** @param {string} conversation The one that is open. */
  refresh(conversation) {
    this.#conversations.mark(routeTo("chat", conversation));
    this.#conversations.refresh();
    if (!this.#passages.element.hidden) this.#passages.refresh();
  }

  #find() {
    const isSearching = this.#search.value.trim() !== "";
    this.#conversations.element.hidden = isSearching;
    this.#passages.element.hidden = !isSearching;
    if (isSearching) this.#passages.restart();
  }
}

/** @param {Conversation} conversation */
const conversationRow = ({ name, title, messages, updated }) =>
  el(
    "a",
    { class: "row", href: routeTo("chat", name), title: name },
    el("span", { class: "clipped" }, title || name),
    el("span", { class: "meta spread" }, count(messages, "message"), " ", when(updated)),
  );

/** @param {Pending} pending */
const unsentRow = ({ conversation, text }) =>
  el(
    "li",
    {},
    el(
      "a",
      { class: "row", href: routeTo("chat", conversation) },
      el("span", { class: "clipped" }, text.slice(0, 200)),
      el("span", { class: "meta" }, "not stored yet"),
    ),
  );

/** @param {Passage} passage */
const passageRow = ({ conversation, handle, index, text }) =>
  el(
    "div",
    { class: "row" },
    el("a", { class: "excerpt", href: routeTo("chat", conversation, index) }, text),
    el(
      "span",
      { class: "meta" },
      handleButton(handle.slice(handle.lastIndexOf("/") + 1), storedIn(conversation)),
      el("span", { class: "clipped" }, conversation),
    ),
  );
