// Messages that have no stored reply yet. They outlive a change of conversation and a reload.

/** @import { Fitting, Message, ToolCall, Turn } from "../api/types.js" */

import { api } from "../api/client.js";
import { describe } from "../ui/notices.js";
import { tabStore } from "../ui/storage.js";

const FORGOTTEN = "[forgotten]";

/**
 * @typedef {object} Pending
 * @property {string} id The same on every try, so that the server stores the message once.
 * @property {string} conversation
 * @property {string} text
 * @property {number} position The conversation's length when it was first sent.
 * @property {boolean} isPlaced Whether that length was known.
 * @property {"sending" | "stopped" | "failed" | "answered"} status
 * @property {string} reply
 * @property {ToolCall[]} calls
 * @property {string} problem
 */

/**
 * @typedef {object} Listener
 * @property {(pending: Pending) => void} progress
 * @property {(pending: Pending, turn: Turn | null) => void} ended
 */

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function randomName(bytes = 12) {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Outbox {
  /** @type {Pending[]} */
  #pending;
  /** @type {Map<string, AbortController>} By conversation. */
  #running = new Map();
  #storeName;
  #listener;

  /**
   * @param {string} user
   * @param {Listener} listener
   */
  constructor(user, listener) {
    this.#storeName = `outbox:${user}`;
    this.#listener = listener;
    this.#pending = JSON.parse(tabStore.get(this.#storeName) ?? "[]");
    for (const pending of this.#pending) {
      if (pending.status === "sending") pending.status = "stopped";
    }
  }

  /** @param {string} conversation */
  of(conversation) {
    return this.#pending.filter((pending) => pending.conversation === conversation);
  }

  /** Conversations with a pending message, each with its first one. */
  firstMessages() {
    return this.#pending.filter((pending) => this.of(pending.conversation)[0] === pending);
  }

  /** @param {string} conversation */
  isSending(conversation) {
    return this.#running.has(conversation);
  }

  /**
   * @param {Pick<Pending, "conversation" | "text" | "position" | "isPlaced">} message
   * @param {Fitting} fitting
   */
  add(message, fitting) {
    /** @type {Pending} */
    const pending = {
      ...message,
      id: randomName(),
      status: "sending",
      reply: "",
      calls: [],
      problem: "",
    };
    this.#pending.push(pending);
    return this.send(pending, fitting);
  }

  /**
   * @param {Pending} pending
   * @param {Fitting} fitting
   */
  async send(pending, fitting) {
    const { conversation, id, text } = pending;
    if (this.isSending(conversation)) return;
    const controller = new AbortController();
    this.#running.set(conversation, controller);
    Object.assign(pending, { status: "sending", reply: "", calls: [], problem: "" });
    this.#save();

    let turn = null;
    try {
      const request = { conversation, id, message: text, ...fitting };
      turn = await api.chat(request, this.#collector(pending), controller.signal);
      pending.status = "answered";
    } catch (error) {
      pending.status = controller.signal.aborted ? "stopped" : "failed";
      pending.problem = describe(error);
    }
    this.#running.delete(conversation);
    this.#save();
    this.#listener.ended(pending, turn);
  }

  /** @param {string} conversation */
  stop(conversation) {
    this.#running.get(conversation)?.abort();
  }

  /** @param {Pending} pending */
  remove(pending) {
    this.#pending = this.#pending.filter((other) => other !== pending);
    this.#save();
  }

  /**
   * Drops the unanswered messages whose stored form has lost words to a forgetting: a retry would
   * say them again.
   * @param {string} conversation
   * @param {Message[]} stored
   */
  dropForgotten(conversation, stored) {
    for (const pending of this.of(conversation)) {
      const { position, text, status } = pending;
      const own = stored.find(({ index, role }) => index >= position && role === "user");
      if (status === "sending" || !own || own.text === text) continue;
      const kept = own.text.split(FORGOTTEN);
      if (kept.length > 1 && kept.every((piece) => text.includes(piece))) this.remove(pending);
    }
  }

  /**
   * Drops the failed messages that are stored, and were answered or passed over since, perhaps in
   * another tab: a retry would say them twice.
   * @param {string} conversation
   * @param {Message[]} stored
   */
  dropSettled(conversation, stored) {
    for (const pending of this.of(conversation)) {
      const { position, isPlaced, text, status } = pending;
      if (!isPlaced || (status !== "failed" && status !== "stopped")) continue;
      const since = stored.filter(({ index }) => index >= position);
      const own = since.findIndex((message) => message.role === "user" && message.text === text);
      const after = own < 0 ? [] : since.slice(own + 1);
      const isSpoken = after.some(({ role, tool_calls }) => role !== "tool" && !tool_calls.length);
      if (isSpoken) this.remove(pending);
    }
  }

  /** @param {Pending} pending */
  #collector(pending) {
    return {
      /** @param {string} piece */
      text: (piece) => {
        pending.reply += piece;
        this.#listener.progress(pending);
      },
      /** @param {ToolCall} call */
      tool: (call) => {
        pending.calls.push(call);
        this.#listener.progress(pending);
      },
    };
  }

  #save() {
    const unanswered = this.#pending.filter(({ status }) => status !== "answered");
    tabStore.set(this.#storeName, JSON.stringify(unanswered));
  }
}
