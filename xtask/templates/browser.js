// The list of a run's failed samples, with its filters. Only one page of it is ever in the document.

const PAGE_SIZE = 20;

/** @type {Record<string, (sample: Sample) => string>} */
const FACETS = {
  arm: ({ failure }) => failure.arm,
  budget: ({ failure }) => grouped(failure.budget),
  kind: ({ question }) => question.kind,
  outcome: ({ failure }) => (failure.is_error ? "Error" : "Wrong"),
};

/** @type {Question} */
const UNKNOWN_QUESTION = {
  conversation: "unknown",
  number: 0,
  kind: "unknown",
  query: "(not in the record)",
  answer: "",
  evidence: [],
};

class FailureBrowser {
  /** @type {Sample[]} */
  #matching = [];
  #first = 0;
  #root;
  #view;
  #samples;

  /**
   * @param {Element} root
   * @param {SampleView} view
   */
  constructor(root, view) {
    /** @type {Tables} */
    const tables = JSON.parse(part(root, "script", HTMLScriptElement).text);
    const { failures, questions, messages } = tables;
    this.#root = root;
    this.#view = view;
    this.#samples = failures.map((failure) => ({
      failure,
      question: questions[failure.question] ?? UNKNOWN_QUESTION,
      messages,
    }));
    for (const [name, valueOf] of Object.entries(FACETS)) {
      for (const value of new Set(this.#samples.map(valueOf))) {
        this.#select(name).add(new Option(value, value));
      }
    }
    root.addEventListener("input", () => this.filter());
    button(root, "previous").onclick = () => this.#turnTo(this.#first - PAGE_SIZE);
    button(root, "next").onclick = () => this.#turnTo(this.#first + PAGE_SIZE);
  }

  filter() {
    let matching = this.#samples;
    for (const [name, valueOf] of Object.entries(FACETS)) {
      const { selectedIndex, value } = this.#select(name);
      if (selectedIndex > 0) matching = matching.filter((sample) => valueOf(sample) === value);
    }
    const wanted = part(this.#root, "input", HTMLInputElement).value.trim().toLowerCase();
    this.#matching = matching.filter(({ failure, question }) => {
      const { conversation, query, answer, evidence } = question;
      const texts = [query, answer, failure.why, failure.reply ?? "", conversation, ...evidence];
      return texts.some((text) => text.toLowerCase().includes(wanted));
    });
    this.#turnTo(0);
  }

  /** @param {string} name */
  #select(name) {
    return part(this.#root, `select[name=${name}]`, HTMLSelectElement);
  }

  /** @param {number} first */
  #turnTo(first) {
    const count = this.#matching.length;
    if (first < 0 || (first > 0 && first >= count)) return;
    this.#first = first;
    const page = this.#matching.slice(first, first + PAGE_SIZE);
    const rows = page.map((sample, place) => this.#row(sample, first + place));
    part(this.#root, ".failures", HTMLElement).replaceChildren(...rows);

    const errors = this.#matching.filter(({ failure }) => failure.is_error).length;
    const shown = `${grouped(first + 1)}–${grouped(first + page.length)} of ${grouped(count)}`;
    const outcomes = `${grouped(count - errors)} wrong, ${counted(errors, "error")}`;
    part(this.#root, "[role=status]", HTMLElement).textContent =
      count > 0 ? `${shown}: ${outcomes}. Open one to see its context.` : "No sample matches.";
    setAvailable(button(this.#root, "previous"), first > 0);
    setAvailable(button(this.#root, "next"), first + PAGE_SIZE < count);
  }

  /**
   * @param {Sample} sample
   * @param {number} place
   */
  #row(sample, place) {
    const { failure, question } = sample;
    const opener = element(
      "button",
      "",
      element("span", failure.is_error ? "error" : "quiet", FACETS.outcome(sample)),
      element("span", "", `${failure.arm} at ${FACETS.budget(sample)}`),
      element("span", "", question.query || `${question.conversation} #${question.number + 1}`),
      element("span", "quiet", failure.why),
    );
    opener.onclick = () => this.#view.open(this.#matching, place);
    return element("li", "", opener);
  }
}

const sampleView = new SampleView();
for (const root of document.querySelectorAll(".browser")) {
  new FailureBrowser(root, sampleView).filter();
}
