// The newest context of the open conversation: in full beside the chat, and as one bar above the
// composer where there is no room for that.

/** @import { Account } from "../api/types.js" */

import { api } from "../api/client.js";
import { partsBar } from "../receipt/bars.js";
import { sentWith } from "../receipt/originals.js";
import { receiptPanel } from "../receipt/panel.js";
import { routeTo } from "../shell/routes.js";
import { button, iconButton } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { Latest } from "../ui/latest.js";
import { emptyNote, errorNote } from "../ui/notices.js";

export class LastContext {
  #latest = new Latest();
  #body = el("div", { class: "scroll padded" });
  #consoleLink = el("a", { class: "small" }, "Open in console");
  #conversation = "";

  /** @param {{ open: () => void, close: () => void }} actions */
  constructor(actions) {
    this.meter = button("", actions.open, "quiet meter");
    this.meter.title = "Show the last context";
    this.back = iconButton("back", "Back to the chat", actions.close, "unless-wide");
    this.element = el(
      "aside",
      { class: "pane side last-context", "aria-label": "Last context" },
      el("header", {}, this.back, el("h2", { class: "grow" }, "Last context"), this.#consoleLink),
      this.#body,
    );
    this.#show(null);
  }

  /** @param {string} conversation Empty for one that is not stored. */
  load(conversation) {
    if (conversation !== this.#conversation) this.#show(null);
    this.#conversation = conversation;
    this.#latest.run(
      async (signal) => {
        if (!conversation) return null;
        const [newest] = (await api.receipts({ conversation, limit: 1 }, signal)).items;
        return newest ? api.receipt(newest.id, signal) : null;
      },
      (account) => this.#show(account),
      (error) => {
        const retry = () => this.load(conversation);
        fill(this.#body, errorNote(error, retry));
      },
    );
  }

  /** @param {Account | null} account */
  #show(account) {
    this.meter.hidden = this.#consoleLink.hidden = !account;
    if (!account) {
      const advice = "After each reply, this shows what the model was sent, and why.";
      fill(this.#body, emptyNote("No context yet", advice));
      return;
    }
    const { id, receipt } = account;
    this.#consoleLink.href = routeTo("console", id);
    fill(this.#body, receiptPanel(receipt, sentWith(id)));
    fill(this.meter, partsBar(receipt), `${number(receipt.tokens)} / ${number(receipt.budget)}`);
  }
}
