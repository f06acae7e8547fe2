// The console: every context that the server made, for the chat and for the proxy.

/** @import { Figures, Server } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { onForgotten } from "../memories/forgetting.js";
import { usageBar } from "../receipt/bars.js";
import { routeTo } from "../shell/routes.js";
import { checkbox } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { number, when } from "../ui/format.js";
import { Latest } from "../ui/latest.js";
import { emptyNote, errorNote } from "../ui/notices.js";
import { PagedList } from "../ui/paged-list.js";
import { accountView } from "./account.js";

const POLL_MS = 2000;

export class ConsoleView {
  #server;
  #latest = new Latest();
  /** The receipt in the address. With none, the console follows the newest. */
  #chosen = "";
  #shown = "";
  #isKeyMissing = false;
  #detail = el("section", { class: "pane scroll padded", "aria-label": "Context" });
  #follow = el("input", {
    onchange: () => {
      location.hash = routeTo("console", this.#follow.checked ? "" : this.#shown);
    },
  });
  #list = new PagedList({
    label: "Contexts",
    load: (page, signal) =>
      api.receipts(page, signal).catch((error) => {
        this.#isKeyMissing = hasCode(error, "invalid_key");
        throw error;
      }),
    row: receiptRow,
    empty: () => emptyNote("Nothing yet", "Contexts appear here as they are made."),
    onLoaded: ([newest]) => {
      this.#isKeyMissing = false;
      this.#follow.disabled = !newest && !this.#chosen;
      if (this.#chosen) return;
      if (!newest) this.#showAdvice();
      else if (newest.id !== this.#shown) this.#open(newest.id);
    },
  });

  /** @param {Server} server */
  constructor(server) {
    this.#server = server;
    const title = el("h1", { class: "grow" }, "Contexts");
    this.element = el(
      "div",
      { class: "view console" },
      el(
        "div",
        { class: "pane side" },
        el("header", {}, title, checkbox("Follow newest", this.#follow)),
        this.#list.element,
      ),
      this.#detail,
    );
    setInterval(() => this.#poll(), POLL_MS);
    onForgotten(() => {
      this.#shown = "";
      fill(this.#detail);
    });
  }

  /** @param {string} id */
  show(id) {
    this.#chosen = id;
    this.#follow.checked = !id;
    if (id) this.#open(id);
    this.#list.refresh();
  }

  #poll() {
    const isSeen = !this.element.hidden && !document.hidden;
    // Polling without a key would ask for it again and again.
    if (isSeen && !this.#list.isBusy && !this.#isKeyMissing) this.#list.refresh();
  }

  /** @param {string} id */
  #open(id) {
    this.#shown = id;
    this.#list.mark(routeTo("console", id));
    this.#latest.run(
      (signal) => api.receipt(id, signal),
      (account) => fill(this.#detail, accountView(account)),
      (error) => {
        const advice = "Only the newest of each conversation are kept, and forgetting clears them.";
        const note = hasCode(error, "not_found")
          ? emptyNote("This context is not stored", advice)
          : errorNote(error, () => this.#open(id));
        fill(this.#detail, note);
      },
    );
  }

  #showAdvice() {
    if (!this.#shown && this.#detail.hasChildNodes()) return;
    this.#shown = "";
    this.#latest.cancel();
    const { user, upstream } = this.#server;
    const baseUrl = new URL("v1", document.baseURI).href;
    const note = emptyNote(
      `No contexts for ${user} yet`,
      upstream
        ? "Send a message in the chat, or give a client this base URL:"
        : "Send a message in the chat. To see a client's traffic too, start the server with --upstream and give the client this base URL:",
      el("pre", {}, baseUrl),
      el("p", {}, "A request that names a user in x-ctxmem-user is listed under that user."),
    );
    note.classList.add("large");
    fill(this.#detail, note);
  }
}

/** @param {Figures} figures */
function receiptRow(figures) {
  const { id, conversation, source, created, tokens, original_tokens } = figures;
  return el(
    "a",
    { class: "row", href: routeTo("console", id) },
    el(
      "span",
      { class: "cluster spread unbroken" },
      el("span", { class: "clipped" }, conversation),
      " ",
      el("span", { class: `badge ${source}` }, source),
    ),
    usageBar(figures),
    el(
      "span",
      { class: "meta spread" },
      `${number(original_tokens)} → ${number(tokens)} tokens `,
      when(created),
    ),
  );
}
