// Says how many messages the model has still to learn from, while there are any.

import { api } from "../api/client.js";
import { el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { Latest } from "../ui/latest.js";

const POLL_MS = 3000;

export class WaitingNote {
  element = el("p", { class: "note", role: "status", hidden: true });
  #latest = new Latest();
  #waiting = 0;
  #timer = 0;
  #onLearned;

  /** @param {() => void} onLearned */
  constructor(onLearned) {
    this.#onLearned = onLearned;
  }

  load() {
    clearTimeout(this.#timer);
    this.#latest.run(
      api.stats,
      ({ memories }) => this.#show(memories.waiting),
      // The list beside it reports a server that fails.
      () => (this.element.hidden = true),
    );
  }

  /** @param {number} waiting */
  #show(waiting) {
    if (waiting < this.#waiting) this.#onLearned();
    this.#waiting = waiting;
    this.element.hidden = waiting === 0;
    const text = `${count(waiting, "message is", "messages are")} waiting for the model to learn from.`;
    // A screen reader would repeat it at every poll.
    if (text !== this.element.textContent) this.element.textContent = text;
    if (waiting === 0) return;
    this.#timer = setTimeout(() => this.element.closest(".view[hidden]") || this.load(), POLL_MS);
  }
}
