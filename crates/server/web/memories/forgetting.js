// Forgetting a memory, and erasing the passages that may still hold it.

/** @import { Forgotten, Remaining } from "../api/types.js" */
/** @import { Child } from "../ui/dom.js" */

import { api } from "../api/client.js";
import { handleButton, storedIn } from "../receipt/originals.js";
import { button, checkbox } from "../ui/controls.js";
import { openDialog, openForm } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { announce, toast } from "../ui/notices.js";
import { inPlainWords } from "./errors.js";

const PASSAGE_CHANGED = "It has changed since it was listed, and may be erased already.";

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Called when text that the page may be showing is gone. */
export function onForgotten(listener) {
  listeners.push(listener);
}

/**
 * @param {Omit<Parameters<typeof openForm>[0], "submit">} form
 * @param {() => Promise<Forgotten>} request
 * @returns {Promise<Forgotten | null>} Null if it was called off.
 */
async function confirmed(form, request) {
  let forgotten = null;
  let running = Promise.resolve();
  const run = async () => {
    forgotten = await request();
    // The last reply is still there for screen readers.
    announce("");
    listeners.forEach((listener) => listener());
  };
  await openForm({ ...form, isDestructive: true, submit: () => (running = run()) });
  // Closing the form does not call back a request that is on its way.
  await Promise.allSettled([running]);
  return forgotten;
}

/** @param {{ id: number, text: string }} memory */
export async function forgetMemory({ id, text }) {
  const purge = el("input");
  const effect =
    "It is deleted with all that it replaced, and hidden in the messages that say it. The console's receipts are cleared, since they quote it.";
  const content = [
    el("blockquote", { dir: "auto" }, text),
    el("p", {}, effect),
    checkbox("Purge: also erase the original wording of those messages", purge),
  ];
  const forgotten = await confirmed(
    { title: "Forget this memory?", content, action: "Forget" },
    () => api.forgetMemory(id, purge.checked).catch(inPlainWords()),
  );
  if (forgotten) report(forgotten);
  return forgotten;
}

/** @param {Forgotten} forgotten */
function report({ memories, messages, common, remaining, more_remaining }) {
  const deleted = count(memories.length, "memory", "memories");
  const done = `Forgot ${deleted}, and changed ${count(messages.length, "message")}.`;
  if (remaining.length + common.length === 0) return toast(done);
  const values = common.map((value) => `“${value}”`).join(", ");
  const more = `${count(more_remaining, "less likely passage")} did not fit in this list.`;
  const dialog = openDialog("What may still hold it", [
    el("p", {}, done, remaining.length > 0 && " These passages may say it in other words."),
    values &&
      el("p", { class: "note" }, `Not hidden, since many other messages have it: ${values}`),
    remaining.length > 0 && passageList(remaining),
    more_remaining > 0 && el("p", { class: "muted small" }, more),
    el(
      "footer",
      {},
      button("Done", () => dialog.close(), "primary"),
    ),
  ]);
}

/** @param {Remaining[]} passages */
function passageList(passages) {
  const rows = passages.map((passage) => {
    const { memory, text } = passage;
    const remove = async () => {
      const gone = await (memory === null ? erase(passage) : forgetListed(memory, text));
      if (!gone) return;
      // Copies in other conversations, and a memory's predecessors, go with it.
      for (const other of rows) {
        if (other.passage !== passage && !wentWith(other.passage, text, gone)) continue;
        fill(other.row, el("span", { class: "muted", tabindex: -1 }, "Erased."));
      }
      row.querySelector("span")?.focus();
    };
    const row = el(
      "li",
      {},
      el(
        "div",
        { class: "grow" },
        el("div", { class: "said", dir: "auto" }, text),
        el("div", { class: "meta" }, origin(passage)),
      ),
      button(memory === null ? "Erase" : "Forget", remove, "warning"),
    );
    return { passage, row };
  });
  const items = rows.map(({ row }) => row);
  return el("ul", { class: "entries remaining", "aria-label": "Passages" }, items);
}

/**
 * Null for an artifact, a working state or a memory.
 * @param {Remaining} passage
 */
function messageIndex({ handle }) {
  const number = /^m(\d+)/.exec(handle ?? "")?.[1];
  return number ? Number(number) - 1 : null;
}

/**
 * @param {Remaining} passage
 * @param {string} erased
 * @param {Forgotten} gone
 */
function wentWith(passage, erased, { memories, messages }) {
  if (passage.memory !== null) return memories.includes(passage.memory);
  const at = messageIndex(passage);
  return (
    passage.text === erased &&
    messages.some(([name, index]) => name === passage.conversation && index === at)
  );
}

/**
 * Asks with the whole memory, of which the list has one sentence.
 * @param {number} id
 * @param {string} sentence
 */
async function forgetListed(id, sentence) {
  // If it cannot be read, the form's own request says why.
  const record = await api.memory(String(id)).catch(() => null);
  return forgetMemory(record?.memory ?? { id, text: sentence });
}

/**
 * @param {Remaining} passage
 * @returns {Child}
 */
function origin({ conversation, handle, memory }) {
  if (conversation === null) return `memory ${memory}`;
  if (handle === null) return `the working state of ${conversation}`;
  return [handleButton(handle, storedIn(conversation)), conversation];
}

/** @param {Remaining} passage */
function erase(passage) {
  const { conversation, handle, text } = passage;
  const isMessage = messageIndex(passage) !== null;
  const whole = el("input");
  const reach = isMessage
    ? "It is erased from this message and its copies."
    : "These words are erased wherever they stand, in all your conversations and memories.";
  const content = [
    el("blockquote", { dir: "auto" }, text),
    el("p", {}, `${reach} No original is kept.`),
    isMessage && checkbox("Erase the whole message", whole),
  ];
  const causes = { invalid_request: PASSAGE_CHANGED, not_found: PASSAGE_CHANGED };
  return confirmed({ title: "Erase this passage?", content, action: "Erase" }, () => {
    const words = whole.checked ? {} : { text };
    const erasure = isMessage ? { conversation, handle, ...words } : words;
    return api.erase(erasure).catch(inPlainWords(causes));
  });
}
