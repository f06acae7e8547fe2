// The chat: joins the list of conversations, the thread, the composer and the last context.

/** @import { Fitting, Server, Turn } from "../api/types.js" */
/** @import { Pending } from "./outbox.js" */
/** @import { Loader } from "./transcript.js" */

import { onForgotten } from "../memories/forgetting.js";
import { routeTo } from "../shell/routes.js";
import { iconButton } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { Latest } from "../ui/latest.js";
import { announce, errorNote } from "../ui/notices.js";
import { Composer } from "./composer.js";
import { confirmDeletion, editState } from "./dialogs.js";
import { LastContext } from "./last-context.js";
import { Outbox, randomName } from "./outbox.js";
import { proxiedNote } from "./proxied.js";
import { Sidebar } from "./sidebar.js";
import { Thread } from "./thread.js";
import {
  NOTHING_STORED,
  around,
  hasLater,
  withEarlier,
  withLater,
  withNewest,
} from "./transcript.js";
import { modelNote, welcome } from "./welcome.js";

export class ChatView {
  /** The open conversation. A new one has no name until its first message. */
  #name = "";
  #transcript = NOTHING_STORED;
  #isLoaded = false;
  #latest = new Latest();
  #frame = 0;
  #outbox;
  #composer;
  #welcome;
  #proxied = proxiedNote(() => this.#name);
  #title = el("h1", { class: "clipped grow" });
  #tools = el(
    "div",
    { class: "cluster tight" },
    iconButton("note", "Working state", () => editState(this.#name)),
    iconButton("trash", "Delete conversation", () => this.#delete()),
  );
  #sidebar = new Sidebar(
    () => this.#outbox.firstMessages(),
    () => this.#showPane("thread"),
  );
  #thread = new Thread({
    earlier: () => this.#load(withEarlier),
    later: () => this.#load(withLater),
    retry: (pending) => this.#retry(pending),
    edit: (pending) => this.#edit(pending),
  });
  #context = new LastContext({
    open: () => this.#showPane("context"),
    close: () => this.#showPane("thread"),
  });

  /** @param {Server} server */
  constructor(server) {
    this.#outbox = new Outbox(server.user, {
      progress: (pending) => this.#progress(pending),
      ended: (pending, turn) => this.#ended(pending, turn),
    });
    this.#composer = new Composer(server, {
      send: (text, fitting) => this.#send(text, fitting),
      stop: () => this.#outbox.stop(this.#name),
    });
    this.#welcome = welcome(server, (text) => this.#composer.insert(text));
    const showList = () => this.#showPane("list");
    const listButton = iconButton("list", "Show conversations", showList, "when-narrow");
    const dock = [this.#context.meter, this.#proxied, this.#composer.element, modelNote(server)];
    this.element = el(
      "div",
      { class: "view chat" },
      this.#sidebar.element,
      el(
        "div",
        { class: "pane talk" },
        el("header", {}, listButton, this.#title, this.#tools),
        this.#welcome,
        this.#thread.element,
        el("div", { class: "dock column" }, dock),
      ),
      this.#context.element,
    );
    this.#open("");
    onForgotten(() => this.#refresh());
  }

  /**
   * @param {string} name
   * @param {number} [at] The index of the message to open at.
   */
  show(name, at) {
    if (name !== this.#name) this.#open(name);
    this.#showPane("thread");
    this.#refresh(at);
    // On a touch screen the focus would bring up the keyboard.
    if (!name && matchMedia("(hover: hover)").matches) this.#composer.focus();
  }

  /** @param {number} [at] */
  async #refresh(at) {
    this.#sidebar.refresh(this.#name);
    this.#context.load(this.#name);
    this.#thread.refreshLearned();
    if (!this.#name) return;
    const isShown = await this.#load(at === undefined ? withNewest : around(at));
    if (isShown && at !== undefined) this.#thread.reveal(at);
  }

  /** @param {string} name */
  #open(name) {
    this.#name = name;
    this.#transcript = NOTHING_STORED;
    this.#isLoaded = false;
    this.#latest.cancel();
    this.#thread.open(name);
    this.#composer.open(name);
    this.#draw(name !== "");
  }

  /** @param {"list" | "thread" | "context"} pane The one to show where not all fit. */
  #showPane(pane) {
    const before = this.element.dataset.pane;
    this.element.dataset.pane = pane;
    if (pane === "context") this.#context.back.focus();
    else if (pane === "list") this.#sidebar.element.querySelector("a")?.focus();
    else if (before === "context") this.#context.meter.focus();
  }

  /**
   * Says whether what it loaded is shown.
   * @param {Loader} more
   */
  async #load(more) {
    let isShown = false;
    const answered = this.#outbox.of(this.#name).filter(({ status }) => status === "answered");
    const retry = () => {
      this.#thread.showFooter(null);
      this.#load(more);
    };
    await this.#latest.run(
      (signal) => more(this.#name, this.#transcript, signal),
      (transcript) => {
        this.#transcript = transcript;
        this.#isLoaded = isShown = true;
        if (more === withNewest) answered.forEach((pending) => this.#outbox.remove(pending));
        this.#outbox.dropForgotten(this.#name, transcript.messages);
        this.#outbox.dropSettled(this.#name, transcript.messages);
        this.#draw();
      },
      (error) => {
        const hasFailure = this.#outbox.of(this.#name).some(({ status }) => status === "failed");
        if (!hasFailure) this.#thread.showFooter(errorNote(error, retry));
        this.#draw(true);
      },
    );
    return isShown;
  }

  /** @param {boolean} [mayHaveMessages] Whether what is stored is still unknown. */
  #draw(mayHaveMessages = false) {
    const { conversation, messages } = this.#transcript;
    const pending = this.#outbox.of(this.#name);
    const isEmpty = !mayHaveMessages && messages.length + pending.length === 0;
    this.#welcome.hidden = !isEmpty;
    this.#thread.element.hidden = isEmpty;
    this.#tools.hidden = !conversation;
    this.#title.textContent = conversation?.title || this.#name || "New chat";
    this.#composer.element.hidden = conversation?.proxied ?? false;
    this.#proxied.hidden = !conversation?.proxied;
    this.#thread.showStored(messages, hasLater(this.#transcript));
    this.#thread.showPending(pending);
    this.#composer.showSending(this.#outbox.isSending(this.#name));
  }

  /**
   * @param {string} text
   * @param {Fitting} fitting
   */
  #send(text, fitting) {
    if (this.#outbox.isSending(this.#name)) return false;
    for (const earlier of this.#outbox.of(this.#name)) {
      // Written again, it needs no retry.
      const isRepeated = earlier.text.trim() === text.trim();
      if (isRepeated || this.#thread.holds(earlier)) this.#outbox.remove(earlier);
    }
    // Naming a conversation here makes its first message as safe to retry as any other.
    const conversation = this.#name || `web-${randomName(5)}`;
    const position = this.#transcript.conversation?.messages ?? 0;
    const isPlaced = this.#isLoaded || !this.#name;
    if (!this.#name) {
      this.#composer.clear();
      this.#open(conversation);
      location.hash = routeTo("chat", conversation);
    }
    this.#outbox.add({ conversation, text, position, isPlaced }, fitting);
    this.#started();
    return true;
  }

  /** @param {Pending} pending */
  async #retry(pending) {
    const fitting = this.#composer.fitting();
    if (!fitting) return;
    // The error may be stale.
    await this.#load(withNewest);
    if (!this.#outbox.of(this.#name).includes(pending)) return;
    this.#outbox.send(pending, fitting);
    this.#started();
    this.#composer.focus();
  }

  #started() {
    if (hasLater(this.#transcript)) this.#load(withNewest);
    this.#thread.showOutcome(null);
    this.#draw();
    this.#thread.scrollToEnd();
  }

  /** @param {Pending} pending */
  #edit(pending) {
    this.#outbox.remove(pending);
    this.#composer.insert(pending.text);
    this.#sidebar.refresh(this.#name);
    this.#draw();
  }

  /** @param {Pending} pending */
  #progress(pending) {
    if (pending.conversation !== this.#name) return;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      if (pending.status === "sending") this.#thread.showPending(this.#outbox.of(this.#name));
    });
  }

  /**
   * @param {Pending} pending
   * @param {Turn | null} turn
   */
  #ended(pending, turn) {
    const isOpen = pending.conversation === this.#name;
    if (turn && !isOpen) this.#outbox.remove(pending);
    this.#sidebar.refresh(this.#name);
    if (!isOpen) return;
    this.#context.load(this.#name);
    this.#composer.showSending(false);
    if (turn) {
      announce(turn.reply);
      this.#thread.showOutcome(turn);
    }
    this.#load(withNewest);
  }

  async #delete() {
    const name = this.#name;
    if (!(await confirmDeletion(name, this.#title.textContent))) return;
    this.#outbox.stop(name);
    this.#outbox.of(name).forEach((pending) => this.#outbox.remove(pending));
    this.#composer.clear();
    location.replace(routeTo("chat"));
  }
}
