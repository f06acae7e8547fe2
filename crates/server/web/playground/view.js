// The playground: one transcript under several strategies. Nothing is stored.

/** @import { Chat, Comparison, Server } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */
/** @import { Take } from "./intake.js" */

import { ApiError, api } from "../api/client.js";
import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { Latest } from "../ui/latest.js";
import { announce, emptyNote, errorNote } from "../ui/notices.js";
import { armCard } from "./arm.js";
import { chatTitle, chooseChat } from "./chats.js";
import { factTable } from "./fact-table.js";
import { readText, tooLarge } from "./files.js";
import { acceptDropsAndPastes, intakeButtons } from "./intake.js";
import { Settings } from "./settings.js";

const FORMATS =
  "OpenAI or Anthropic messages, a ChatGPT export, or a Claude Code or Codex log. See what each strategy keeps and loses as the budget shrinks. Nothing is stored.";

/** Room in a request for all but the transcript. */
const SETTINGS_BYTES = 4096;

/** @typedef {{ transcript: string, chat?: number }} Source */

export class PlaygroundView {
  /** @type {Source} */
  #source = { transcript: "" };
  #maxBytes;
  #reading = new Latest();
  #comparing = new Latest();
  #settings;
  #title = el("h1", { class: "said" });
  #size = el("p", { class: "muted small" });
  #status = el("div");
  #otherChat = el("span");
  #results = el("div", { class: "results" });
  #invitation;
  #workbench;

  /** @param {Server} server */
  constructor(server) {
    this.#maxBytes = server.max_body_bytes;
    /** @type {Take} */
    const take = (name, content) =>
      this.#take(name, content instanceof File ? readText(content, this.#maxBytes) : content);
    this.#settings = new Settings(server, () => this.#compare());
    this.#invitation = emptyNote("Drop a transcript here", FORMATS, intakeButtons(take));
    this.#invitation.classList.add("large", "drop-zone");
    const heading = el(
      "div",
      { class: "cluster" },
      el("div", {}, this.#title, this.#size),
      this.#otherChat,
    );
    this.#workbench = el(
      "div",
      { class: "workbench", hidden: true },
      el("div", { class: "cluster spread" }, heading, intakeButtons(take)),
      this.#settings.element,
      this.#results,
    );
    this.element = el(
      "div",
      { class: "view playground scroll padded" },
      this.#status,
      this.#invitation,
      this.#workbench,
    );
    acceptDropsAndPastes(this.element, take);
  }

  show() {}

  /**
   * Measures a transcript to scale the slider. One that cannot be read leaves the last in place.
   * @param {string} name
   * @param {Promise<string>} text
   * @param {{ chat: Chat, among: Chat[] }} [choice] In an export.
   */
  #take(name, text, choice) {
    /** @param {Chat[]} among */
    const choose = (among) =>
      chooseChat(name, among, (chat) => this.#take(name, text, { chat, among }));
    this.#showStatus(el("p", { class: "note" }, `Reading ${name}…`));
    this.#reading.run(
      async (signal) => {
        const source = { transcript: await text, chat: choice?.chat.number };
        const bytes = new Blob([JSON.stringify(source)]).size + SETTINGS_BYTES;
        if (bytes > this.#maxBytes) throw tooLarge(`“${name}”`, bytes, this.#maxBytes);
        return { source, measured: await api.compare({ ...source, strategies: ["none"] }, signal) };
      },
      ({ source, measured: { messages, original_tokens } }) => {
        this.#source = source;
        this.#title.textContent = choice ? chatTitle(choice.chat) : name;
        fill(this.#otherChat, choice && button("Another chat", () => choose(choice.among)));
        this.#size.textContent = `${count(messages, "message")} · ${count(original_tokens, "token")}`;
        this.#invitation.hidden = true;
        this.#workbench.hidden = false;
        fill(this.#status);
        fill(this.#results, el("p", { class: "muted" }, "Comparing…"));
        this.#settings.scaleTo(original_tokens);
        this.#compare();
      },
      (error) => {
        const chats = error instanceof ApiError && error.chats;
        this.#showStatus(chats ? null : errorNote(error));
        if (chats) choose(chats);
      },
    );
  }

  /** @param {HTMLElement | null} note It is at the top, and a file can be dropped far below. */
  #showStatus(note) {
    fill(this.#status, note);
    this.element.scrollTop = 0;
  }

  #compare() {
    const request = { ...this.#source, ...this.#settings.values() };
    /** @param {HTMLElement[]} content */
    const finish = (...content) => {
      this.#results.ariaBusy = "false";
      fill(this.#results, content);
    };
    if (request.strategies.length === 0) {
      this.#comparing.cancel();
      finish(emptyNote("No strategy is chosen", "Tick one or more to compare them."));
      return;
    }
    this.#results.ariaBusy = "true";
    this.#comparing.run(
      (signal) => api.compare(request, signal),
      (comparison) => {
        finish(...comparisonView(comparison, request));
        announce(`Compared at ${count(comparison.budget, "token")}.`);
      },
      (error) => finish(errorNote(error, () => this.#compare())),
    );
  }
}

/**
 * @param {Comparison} comparison
 * @param {Source & { query?: string }} request What it was made from.
 */
function comparisonView(comparison, { transcript, chat, query }) {
  /** @type {Reader} */
  const reader = (handle, portion, signal) =>
    api.expandTranscript({ transcript, chat, query, handle, ...portion }, signal);
  const cards = comparison.arms.map((arm) => armCard(arm, comparison.facts, reader));
  return [
    ...comparison.notes.map((note) => el("p", { class: "note" }, note)),
    el("div", { class: "arms" }, cards),
    factTable(comparison, reader),
  ];
}
