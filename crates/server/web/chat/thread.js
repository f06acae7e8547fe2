// Draws a conversation: its stored messages, then those that wait for a reply.

/** @import { Message, Turn } from "../api/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Pending } from "./outbox.js" */

import { storedIn } from "../receipt/originals.js";
import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { Learned } from "./learned.js";
import { GrowingMarkdown } from "./markdown.js";
import { messageView } from "./message.js";

/** A reader this close to the end is following the reply. */
const NEAR_THE_END_PX = 40;

/**
 * @typedef {object} Actions
 * @property {() => unknown} earlier
 * @property {() => unknown} later
 * @property {(pending: Pending) => unknown} retry
 * @property {(pending: Pending) => unknown} edit
 */

export class Thread {
  #actions;
  #earlier;
  #later;
  #stored = el("div", { class: "messages" });
  #pending = el("div", { class: "messages" });
  #footer = el("div", { class: "thread-footer" });
  #learned = new Learned(() => this.#follow());
  #reader = storedIn("");
  /** @type {Message[]} */
  #messages = [];
  /** @type {Pending[]} */
  #waiting = [];
  /** @type {WeakMap<Pending, GrowingMarkdown>} */
  #replies = new WeakMap();
  #isFollowing = true;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#earlier = button("Show earlier messages", actions.earlier, "quiet more");
    this.#later = button("Show later messages", actions.later, "quiet more");
    this.element = el(
      "section",
      { class: "thread scroll", "aria-label": "Messages", tabindex: 0 },
      el(
        "div",
        { class: "column" },
        this.#earlier,
        this.#stored,
        this.#later,
        this.#pending,
        this.#footer,
        this.#learned.element,
      ),
    );
    this.element.addEventListener("scroll", () => {
      const { scrollHeight, scrollTop, clientHeight } = this.element;
      const isAtTheEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX;
      this.#isFollowing = isAtTheEnd && this.#later.hidden === true;
    });
    // The composer grows, and a hidden thread is shown again.
    new ResizeObserver(() => this.#follow()).observe(this.element);
  }

  /** @param {string} conversation */
  open(conversation) {
    this.#reader = storedIn(conversation);
    this.#messages = [];
    this.#waiting = [];
    this.#isFollowing = true;
    this.#earlier.hidden = this.#later.hidden = true;
    for (const part of [this.#stored, this.#pending, this.#footer]) fill(part);
    this.#learned.show([]);
  }

  /**
   * @param {Message[]} messages
   * @param {boolean} hasLater
   */
  showStored(messages, hasLater) {
    this.#later.hidden = !hasLater;
    const before = this.#messages;
    /** @param {Message[]} some */
    const views = (some) => some.map((message) => messageView(message, this.#reader));
    const start = messages.indexOf(before[0]);
    this.#messages = messages;
    if (start > 0) {
      const fromTheEnd = this.element.scrollHeight - this.element.scrollTop;
      this.#earlier.hidden = messages[0].index === 0;
      this.#stored.prepend(...views(messages.slice(0, start)));
      this.element.scrollTop = this.element.scrollHeight - fromTheEnd;
      return;
    }
    this.#earlier.hidden = !messages[0]?.index;
    if (start === 0) this.#stored.append(...views(messages.slice(before.length)));
    else fill(this.#stored, views(messages));
    this.#follow();
  }

  /** @param {Pending[]} waiting */
  showPending(waiting) {
    this.#waiting = waiting;
    fill(this.#pending, ...waiting.map((one) => this.#pendingView(one)));
    this.#follow();
  }

  /** @param {number} index Of the message to mark and scroll to. */
  reveal(index) {
    const message = this.#stored.querySelector(`[data-index="${index}"]`);
    if (!message) return;
    this.#isFollowing = false;
    message.ariaCurrent = "true";
    for (const aside of message.querySelectorAll("details")) aside.open = true;
    const isTall = message.clientHeight > this.element.clientHeight;
    message.scrollIntoView({ block: isTall ? "start" : "center" });
  }

  /** @param {Child} content */
  showFooter(content) {
    fill(this.#footer, content);
    this.#follow();
  }

  /** @param {Turn | null} turn Null when the next one starts. */
  showOutcome(turn) {
    const isCut = turn?.finish === "length";
    this.showFooter(isCut && el("p", { class: "note" }, "The reply reached its length limit."));
    this.#learned.show(turn?.learned ?? []);
  }

  refreshLearned() {
    this.#learned.refresh();
  }

  /**
   * Whether the server has the message, which it keeps even if the reply fails.
   * @param {Pending} pending
   */
  holds({ position, text }) {
    return this.#messages.some(
      (message) => message.index >= position && message.role === "user" && message.text === text,
    );
  }

  scrollToEnd() {
    this.#isFollowing = true;
    this.element.scrollTop = this.element.scrollHeight;
  }

  #follow() {
    if (this.#isFollowing) this.scrollToEnd();
  }

  /** @param {Pending} pending */
  #pendingView(pending) {
    const { text, reply, calls, status } = pending;
    const growing = this.#replies.get(pending) ?? new GrowingMarkdown(() => this.#redraw(pending));
    this.#replies.set(pending, growing);
    const said = { role: "assistant", text: reply, tool_calls: calls };
    const answer = messageView(said, this.#reader, growing.view(reply, this.#reader));
    answer.ariaBusy = String(status === "sending");
    return [
      !this.holds(pending) && messageView({ role: "user", text }, this.#reader),
      (status === "sending" || reply) && answer,
      (status === "failed" || status === "stopped") && this.#problemView(pending),
    ];
  }

  /** @param {Pending} pending */
  #redraw(pending) {
    if (this.#waiting.includes(pending)) this.showPending(this.#waiting);
  }

  /** @param {Pending} pending */
  #problemView(pending) {
    const hasFailed = pending.status === "failed";
    return el(
      "div",
      { class: hasFailed ? "note error" : "note", role: hasFailed && "alert" },
      el("span", {}, hasFailed ? pending.problem : "The reply was stopped, and is not stored."),
      button("Retry", () => this.#actions.retry(pending)),
      !this.holds(pending) && button("Edit", () => this.#actions.edit(pending)),
    );
  }
}
