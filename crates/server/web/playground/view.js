// The playground: one transcript under several strategies. Nothing is stored.

/** @import { Comparison, Server } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */
/** @import { Take } from "./intake.js" */

import { api } from "../api/client.js";
import { el, fill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { Latest } from "../ui/latest.js";
import { announce, emptyNote, errorNote } from "../ui/notices.js";
import { armCard } from "./arm.js";
import { factTable } from "./fact-table.js";
import { acceptDropsAndPastes, intakeButtons } from "./intake.js";
import { Settings } from "./settings.js";

const FORMATS =
  "OpenAI or Anthropic messages, a ChatGPT export, or a Claude Code or Codex log. See what each strategy keeps and loses as the budget shrinks. Nothing is stored.";

export class PlaygroundView {
  #transcript = "";
  #reading = new Latest();
  #comparing = new Latest();
  #settings;
  #title = el("h1", { class: "said" });
  #size = el("p", { class: "muted small" });
  #status = el("div");
  #results = el("div", { class: "results" });
  #invitation;
  #workbench;

  /** @param {Server} server */
  constructor(server) {
    /** @type {Take} */
    const take = (name, text) => this.#take(name, text);
    this.#settings = new Settings(server, () => this.#compare());
    this.#invitation = emptyNote("Drop a transcript here", FORMATS, intakeButtons(take));
    this.#invitation.classList.add("large", "drop-zone");
    const heading = el("div", {}, this.#title, this.#size);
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
   */
  #take(name, text) {
    fill(this.#status, el("p", { class: "note" }, `Reading ${name}…`));
    this.#reading.run(
      async (signal) => {
        const transcript = await text;
        const measured = await api.compare({ transcript, strategies: ["none"] }, signal);
        return { transcript, measured };
      },
      ({ transcript, measured: { messages, original_tokens } }) => {
        this.#transcript = transcript;
        this.#title.textContent = name;
        this.#size.textContent = `${count(messages, "message")} · ${count(original_tokens, "token")}`;
        this.#invitation.hidden = true;
        this.#workbench.hidden = false;
        fill(this.#status);
        fill(this.#results, el("p", { class: "muted" }, "Comparing…"));
        this.#settings.scaleTo(original_tokens);
        this.#compare();
      },
      (error) => fill(this.#status, errorNote(error)),
    );
  }

  #compare() {
    const request = { transcript: this.#transcript, ...this.#settings.values() };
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
 * @param {{ transcript: string, query?: string }} request What it was made from.
 */
function comparisonView(comparison, { transcript, query }) {
  /** @type {Reader} */
  const reader = (handle, portion, signal) =>
    api.expandTranscript({ transcript, query, handle, ...portion }, signal);
  const cards = comparison.arms.map((arm) => armCard(arm, comparison.facts, reader));
  return [
    ...comparison.notes.map((note) => el("p", { class: "note" }, note)),
    el("div", { class: "arms" }, cards),
    factTable(comparison, reader),
  ];
}
