// The console: every request that the server took, from the chat and through the proxy.

/** @import { Request, Server } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { onForgotten } from "../memories/forgetting.js";
import { routeTo } from "../shell/routes.js";
import { checkbox, searchBox } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { Latest } from "../ui/latest.js";
import { emptyNote, errorNote } from "../ui/notices.js";
import { PagedList } from "../ui/paged-list.js";
import { detailView, loadDetail } from "./detail.js";
import { requestRow } from "./row.js";
import { totalButton } from "./savings.js";

const POLL_MS = 2000;
const OUTCOMES = ["answered", "failed", "refused", "cancelled", "running"];

export class ConsoleView {
  #server;
  #latest = new Latest();
  #totalling = new Latest();
  /** The request in the address. With none, the console follows the newest. */
  #chosen = "";
  #shown = "";
  /** Whether the request that is shown had not ended when it was read. */
  #isShownRunning = false;
  /** The rows that the total was last read for. */
  #totalled = "";
  #isKeyMissing = false;
  #detail = el("section", { class: "pane scroll padded", "aria-label": "Request" });
  #total = el("div", { class: "stack" });
  #follow = el("input", {
    onchange: () => {
      location.hash = routeTo("console", this.#follow.checked ? "" : this.#shown);
    },
  });
  #search = searchBox("Question, project or model", () => this.#list.restart());
  #outcome = this.#filter("Status", "Any status", OUTCOMES);
  #source = this.#filter("Source", "Any source", ["proxy", "chat"]);
  /** @type {PagedList<Request>} */
  #list = new PagedList({
    label: "Requests",
    load: (page, signal) =>
      api.requests({ ...this.#filters(), ...page }, signal).catch((error) => {
        this.#isKeyMissing = hasCode(error, "invalid_key");
        throw error;
      }),
    row: requestRow,
    empty: () =>
      this.#isFiltered()
        ? emptyNote("No request matches", "Try other words, or another status or source.")
        : emptyNote("Nothing yet", "Requests appear here as they are made."),
    onLoaded: (requests) => this.#loaded(requests),
  });

  /** @param {Server} server */
  constructor(server) {
    this.#server = server;
    this.#search.dataset.mainField = "";
    const title = el("h1", { class: "grow" }, "Requests");
    const selects = el("div", { class: "cluster unbroken" }, this.#outcome, this.#source);
    this.element = el(
      "div",
      { class: "view console" },
      el(
        "div",
        { class: "pane side" },
        el("header", {}, title, checkbox("Follow newest", this.#follow)),
        el("div", { class: "pane-tools" }, this.#total, this.#search, selects),
        this.#list.element,
      ),
      this.#detail,
    );
    setInterval(() => this.#poll(), POLL_MS);
    onForgotten(() => {
      this.#shown = "";
      this.#isShownRunning = false;
      this.#latest.cancel();
      fill(this.#detail);
      // The rows hold questions, also while the console is hidden.
      this.#list.refresh();
    });
  }

  /** @param {string} id */
  show(id) {
    this.#chosen = id;
    this.#follow.checked = !id;
    if (id) this.#open(id);
    this.#list.refresh();
  }

  /**
   * @param {string} label
   * @param {string} any
   * @param {string[]} values
   * @returns {HTMLSelectElement}
   */
  #filter(label, any, values) {
    return el(
      "select",
      { class: "grow", "aria-label": label, onchange: () => this.#list.restart() },
      el("option", { value: "" }, any),
      values.map((value) => el("option", { value }, value)),
    );
  }

  #filters() {
    const q = this.#search.value.trim();
    return { q, outcome: this.#outcome.value, source: this.#source.value };
  }

  #isFiltered() {
    return Object.values(this.#filters()).some(Boolean);
  }

  #poll() {
    // Polling without a key would ask for it again and again.
    if (this.element.hidden || document.hidden || this.#isKeyMissing) return;
    if (!this.#list.isBusy) this.#list.refresh();
    if (this.#isShownRunning && !this.#latest.isBusy) this.#open(this.#shown, true);
  }

  /** @param {Request[]} requests */
  #loaded(requests) {
    const [newest] = requests;
    this.#isKeyMissing = false;
    this.#follow.disabled = !newest && !this.#chosen;
    this.#showTotal(requests);
    if (this.#chosen) return;
    if (newest && newest.id !== this.#shown) this.#open(newest.id);
    else if (!newest && !this.#isFiltered()) this.#showAdvice();
  }

  /** @param {Request[]} requests Adding up the whole log is work, so it waits for these to change. */
  #showTotal(requests) {
    const state = requests.map(({ id, outcome }) => id + outcome).join();
    if (state === this.#totalled || this.#totalling.isBusy) return;
    this.#totalled = state;
    const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    this.#totalling.run(
      (signal) => api.savings({ timezone }, signal),
      (report) => fill(this.#total, report.total.requests > 0 && totalButton(report)),
      () => (this.#totalled = ""),
    );
  }

  /**
   * @param {string} id
   * @param {boolean} [isPoll] Leaves what the reader has opened alone while nothing has changed.
   */
  #open(id, isPoll = false) {
    this.#shown = id;
    this.#isShownRunning = isPoll;
    this.#list.mark(routeTo("console", id));
    this.#latest.run(
      (signal) => loadDetail(id, signal),
      (detail) => {
        this.#isShownRunning = detail.request.outcome === "running";
        const isAllShown = !detail.account || this.#detail.querySelector(".receipt");
        if (!(isPoll && this.#isShownRunning && isAllShown)) fill(this.#detail, detailView(detail));
      },
      (error) => {
        const isGone = hasCode(error, "not_found");
        if (isPoll && !isGone) return;
        this.#isShownRunning = false;
        const note = isGone
          ? emptyNote("This request is not in the log", "It may be another user's, or too old.")
          : errorNote(error, () => this.#open(id));
        fill(this.#detail, note);
      },
    );
  }

  #showAdvice() {
    if (!this.#shown && this.#detail.hasChildNodes()) return;
    this.#shown = "";
    this.#isShownRunning = false;
    this.#latest.cancel();
    const { user, upstream } = this.#server;
    const baseUrl = new URL("v1", document.baseURI).href;
    const note = emptyNote(
      `No requests for ${user} yet`,
      upstream
        ? "Send a message in the chat, or give a client this base URL:"
        : "Send a message in the chat. To see a client's traffic too, start the server with --upstream and give the client this base URL:",
      el("pre", {}, baseUrl),
      el("p", {}, "A request that names a user in x-ctxmem-user is listed under that user."),
    );
    note.classList.add("large");
    fill(this.#detail, note);
  }
}
