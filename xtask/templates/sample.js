// One failed sample beside its context.
/* exported SampleView */

/**
 * The record's own tables, as `ctxmem_eval::record` defines them.
 * @typedef {{ failures: Failure[], questions: Question[], messages: Shown[] }} Tables
 * @typedef {{ role: string, text: string }} Shown
 *
 * @typedef {object} Failure
 * @property {string} arm
 * @property {number} budget
 * @property {number} [repeat]
 * @property {number} question
 * @property {string} why
 * @property {boolean} [is_error]
 * @property {string} [reply]
 * @property {[number, number][]} context
 *
 * @typedef {object} Question
 * @property {string} conversation
 * @property {number} number
 * @property {string} kind
 * @property {string} query
 * @property {string} answer
 * @property {string[]} evidence
 */

/** @typedef {{ failure: Failure, question: Question, messages: Shown[] }} Sample */

class SampleView {
  /** @type {Sample[]} */
  #samples = [];
  #place = 0;
  #dialog = part(document, "dialog", HTMLDialogElement);
  #facts = part(this.#dialog, ".facts", HTMLElement);
  #messages = part(this.#dialog, ".messages", HTMLElement);

  constructor() {
    button(this.#dialog, "previous").onclick = () => this.#show(this.#place - 1);
    button(this.#dialog, "next").onclick = () => this.#show(this.#place + 1);
    button(this.#dialog, "close").onclick = () => this.#dialog.close();
    button(this.#dialog, "mark").onclick = () => this.#goToNextMark();
    this.#dialog.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (event.key === "ArrowLeft") this.#show(this.#place - 1);
      if (event.key === "ArrowRight") this.#show(this.#place + 1);
    };
  }

  /**
   * @param {Sample[]} samples Those to step through.
   * @param {number} place
   */
  open(samples, place) {
    this.#samples = samples;
    this.#dialog.showModal();
    this.#show(place);
  }

  /** @param {number} place */
  #show(place) {
    const sample = this.#samples[place];
    if (!sample) return;
    this.#place = place;
    const { arm, budget } = sample.failure;
    const among = [place + 1, this.#samples.length].map(grouped).join(" of ");
    const title = `${arm} at ${counted(budget, "token")} (${among})`;
    part(this.#dialog, "h2", HTMLElement).textContent = title;
    setAvailable(button(this.#dialog, "previous"), place > 0);
    setAvailable(button(this.#dialog, "next"), place + 1 < this.#samples.length);

    const highlight = highlighter(sample.question);
    this.#showFacts(sample, highlight);
    this.#showContext(sample, highlight);
    const sides = part(this.#dialog, ".sides", HTMLElement);
    this.#facts.scrollTop = this.#messages.scrollTop = 0;
    this.#goToNextMark();
    // On a narrow screen the sides scroll as one, and the question has to come first.
    sides.scrollTop = 0;
  }

  /**
   * @param {Sample} sample
   * @param {(text: string) => Node} highlight
   */
  #showFacts({ failure, question }, highlight) {
    const repeat = failure.repeat ? `, repeat ${failure.repeat + 1}` : "";
    const source = `${question.conversation}, question ${question.number + 1}${repeat}`;
    const why = element("span", failure.is_error ? "error" : "", failure.why);
    /** @type {[string, (Node | string)[]][]} */
    const facts = [
      ["Question", question.query ? [question.query] : []],
      ["Expected answer", question.answer ? [highlight(question.answer)] : []],
      ["Reply", failure.reply === undefined ? [] : [highlight(failure.reply || "(empty)")]],
      [failure.is_error ? "Error (not counted as a wrong answer)" : "Why it failed", [why]],
      ["Evidence", question.evidence.map(highlight)],
      ["Kind", [question.kind]],
      ["From", [source]],
    ];
    this.#facts.replaceChildren();
    for (const [name, values] of facts.filter(([, values]) => values.length > 0)) {
      this.#facts.append(element("dt", "", name));
      for (const value of values) this.#facts.append(element("dd", "", value));
    }
  }

  /**
   * @param {Sample} sample
   * @param {(text: string) => Node} highlight
   */
  #showContext({ failure, question, messages }, highlight) {
    const context = failure.context.flatMap(([start, end]) => messages.slice(start, end));
    this.#messages.replaceChildren();
    for (const { role, text } of context) {
      this.#messages.append(element("li", "", element("b", "", role), highlight(text)));
    }
    /** @param {string} mark */
    const has = (mark) => this.#messages.querySelector(mark) !== null;
    const status = part(this.#dialog, "[role=status]", HTMLElement);
    if (context.length > 0) {
      status.replaceChildren(
        `The context has ${counted(context.length, "message")}. Word for word, the `,
        element("mark", "expected", "expected answer"),
        has(".expected") ? " is in it, and " : " is not in it, and ",
        has(".evidence") ? "some " : "no ",
        element("mark", "evidence", "evidence"),
        " is.",
      );
    } else if (question.query) {
      status.replaceChildren("The record has no context for this sample.");
    } else {
      status.replaceChildren("This record was made with --no-text, so it has no contexts.");
    }
    button(this.#dialog, "mark").hidden = !has("mark");
  }

  #goToNextMark() {
    const marks = [...this.#messages.querySelectorAll("mark")];
    const current = marks.findIndex((mark) => mark.classList.contains("current"));
    // A value amid its evidence is three marks in a row, and one stop.
    const starts = marks.filter((mark) => mark.previousSibling?.nodeName !== "MARK");
    const next = starts.find((mark) => marks.indexOf(mark) > current) ?? starts[0];
    marks[current]?.classList.remove("current");
    next?.classList.add("current");
    next?.scrollIntoView({ block: "center" });
  }
}
