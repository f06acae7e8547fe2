// Where a message is written, with the budget and strategy for its reply.

/** @import { Fitting, Server } from "../api/types.js" */

import { field, iconButton, isComposing, options } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { parseTokens } from "../ui/format.js";
import { tabStore } from "../ui/storage.js";

/** Stop takes the place of Send, so the second half of a double click lands on it. */
const DOUBLE_CLICK_MS = 500;

export class Composer {
  #text = el("textarea", {
    rows: 1,
    placeholder: "Write a message",
    "aria-label": "Message",
    "aria-describedby": "composer-keys",
    enterkeyhint: "send",
    "data-main-field": true,
  });
  #budget;
  /** @type {HTMLSelectElement} */
  #strategy;
  #send;
  #stop;
  #user;
  #draftName = "";

  /**
   * @param {Server} server
   * @param {{ send: (text: string, fitting: Fitting) => boolean, stop: () => void }} actions
   *   `send` says whether it took the message.
   */
  constructor(server, actions) {
    this.#user = server.user;
    this.#budget = el("input", {
      size: 6,
      value: tabStore.get("budget"),
      placeholder: server.budget,
      title: "Tokens in each prompt, such as 2000 or 32k",
      oninput: () => {
        this.#budget.setCustomValidity("");
        tabStore.set("budget", this.#budget.value);
      },
    });
    this.#strategy = el(
      "select",
      { onchange: () => tabStore.set("strategy", this.#strategy.value) },
      options(server.strategies, tabStore.get("strategy") ?? server.strategy),
    );

    const submit = () => {
      const text = this.#text.value;
      const fitting = text.trim() && this.fitting();
      if (fitting && actions.send(text, fitting)) this.clear();
      if (fitting !== null) this.focus();
    };
    let clickedSend = -Infinity;
    this.#send = iconButton("send", "Send", submit, "primary");
    this.#send.addEventListener("click", (event) => (clickedSend = event.timeStamp));
    this.#stop = iconButton("stop", "Stop", () => {}, "primary");
    this.#stop.addEventListener("click", ({ detail, timeStamp }) => {
      if (detail < 2 && timeStamp - clickedSend > DOUBLE_CLICK_MS) actions.stop();
    });
    this.#text.addEventListener("input", () => this.#setText(this.#text.value));
    this.#text.addEventListener("keydown", (event) => {
      if (isComposing(event)) return;
      if (event.key === "Escape") actions.stop();
      if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        submit();
      }
    });

    this.element = el(
      "div",
      { class: "composer" },
      this.#text,
      el(
        "div",
        { class: "composer-tools" },
        field("Budget", this.#budget),
        field("Strategy", this.#strategy),
        el("span", { id: "composer-keys", class: "hint" }, "Shift+Enter for a new line"),
        this.#send,
        this.#stop,
      ),
    );
  }

  /**
   * Brings back the draft of this conversation.
   * @param {string} conversation
   */
  open(conversation) {
    this.#draftName = `draft:${JSON.stringify([this.#user, conversation])}`;
    this.#setText(tabStore.get(this.#draftName) ?? "");
  }

  /**
   * The chosen settings, or null after pointing out a budget that cannot be read.
   * @returns {Fitting | null}
   */
  fitting() {
    const budget = this.#budget.value.trim() ? parseTokens(this.#budget.value) : undefined;
    if (budget !== null) return { budget, strategy: this.#strategy.value };
    this.#budget.setCustomValidity("Give a number of tokens, such as 2000 or 32k.");
    this.#budget.reportValidity();
    return null;
  }

  /** @param {boolean} isSending */
  showSending(isSending) {
    if (!isSending && document.activeElement === this.#stop) this.focus();
    this.#send.hidden = isSending;
    this.#stop.hidden = !isSending;
  }

  /** @param {string} text Goes before the draft, so that neither is lost. */
  insert(text) {
    this.#setText([text, this.#text.value].filter(Boolean).join("\n\n"));
    this.focus();
  }

  clear() {
    this.#setText("");
  }

  focus() {
    this.#text.focus();
  }

  /** @param {string} text */
  #setText(text) {
    // Setting the same value again would end an input method's composition.
    if (this.#text.value !== text) this.#text.value = text;
    tabStore.set(this.#draftName, text);
    this.#text.style.height = "auto";
    if (text) this.#text.style.height = `${this.#text.scrollHeight}px`;
  }
}
