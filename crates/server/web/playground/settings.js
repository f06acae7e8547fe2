// What a comparison is made with: the budget, a question and the strategies.

/** @import { Server } from "../api/types.js" */

import { checkbox, field, onTyped } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { count, parseTokens } from "../ui/format.js";

const FIRST_STRATEGIES = ["truncate", "summary", "managed"];
const SLIDER_STEPS = 100;
const SMALLEST_BUDGET = 50;
const SLIDER_PAUSE_MS = 80;

/** @param {number} tokens */
const rounded = (tokens) => Number(tokens.toPrecision(tokens < 1000 ? 2 : 3));

export class Settings {
  #budget = SMALLEST_BUDGET;
  #largest = SMALLEST_BUDGET;
  #timer = 0;
  #slider = el("input", { type: "range", max: SLIDER_STEPS, "aria-label": "Budget slider" });
  #tokens = el("input", { size: 8, inputmode: "numeric" });
  #question = el("input", { placeholder: "Ask about something early", "data-main-field": true });
  #strategies;

  /**
   * @param {Server} server
   * @param {() => void} onChange
   */
  constructor(server, onChange) {
    const chosen = [...FIRST_STRATEGIES, server.strategy];
    this.#strategies = server.strategies.map((value) =>
      el("input", { value, checked: chosen.includes(value), onchange: onChange }),
    );
    this.#slider.addEventListener("input", () => {
      // The scale is logarithmic, since strategies differ most at small budgets.
      const share = this.#slider.valueAsNumber / SLIDER_STEPS;
      this.#setBudget(rounded(SMALLEST_BUDGET * (this.#largest / SMALLEST_BUDGET) ** share));
      this.#showInField();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(onChange, SLIDER_PAUSE_MS);
    });
    onTyped(this.#tokens, () => {
      const budget = parseTokens(this.#tokens.value);
      this.#tokens.ariaInvalid = String(budget === null);
      if (budget === null) return;
      this.#setBudget(budget);
      this.#showOnSlider();
      onChange();
    });
    onTyped(this.#question, onChange);

    const choices = this.#strategies.map((input) => checkbox(input.value, input));
    this.element = el(
      "div",
      { class: "card settings" },
      el("div", { class: "budget" }, field("Budget in tokens", this.#tokens), this.#slider),
      field("Next question (optional)", this.#question),
      el("fieldset", { class: "cluster" }, el("legend", {}, "Strategies"), choices),
    );
  }

  /**
   * Starts at a budget that forces the strategies to choose.
   * @param {number} tokens What the whole transcript costs.
   */
  scaleTo(tokens) {
    this.#largest = Math.max(SMALLEST_BUDGET * 4, tokens * 1.2);
    this.#setBudget(rounded(Math.max(SMALLEST_BUDGET * 2, Math.min(tokens * 0.4, 32_000))));
    this.#question.value = "";
    this.#showInField();
    this.#showOnSlider();
  }

  values() {
    return {
      budget: this.#budget,
      query: this.#question.value.trim() || undefined,
      strategies: this.#strategies.filter(({ checked }) => checked).map(({ value }) => value),
    };
  }

  /** @param {number} budget */
  #setBudget(budget) {
    this.#budget = budget;
    this.#slider.ariaValueText = count(budget, "token");
  }

  #showInField() {
    this.#tokens.value = String(this.#budget);
    this.#tokens.ariaInvalid = null;
  }

  #showOnSlider() {
    const share =
      Math.log(this.#budget / SMALLEST_BUDGET) / Math.log(this.#largest / SMALLEST_BUDGET);
    this.#slider.valueAsNumber = Math.round(share * SLIDER_STEPS);
  }
}
