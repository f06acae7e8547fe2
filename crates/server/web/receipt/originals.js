// Handles as buttons, and the dialog that shows the original behind one.

/** @import { Portion, Reading } from "../api/types.js" */
/** @import { Leaf } from "../ui/dom.js" */

import { api } from "../api/client.js";
import { button, field, onTyped } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { foldedText } from "../ui/folding.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { Latest } from "../ui/latest.js";
import { errorNote } from "../ui/notices.js";

/** @typedef {(handle: string, portion: Portion, signal: AbortSignal) => Promise<Reading>} Reader */

const LONGEST_AT_FIRST = 100_000;
const LINES_WORTH_NARROWING = 12;

/** A handle with its check letters or version, or any handle in square brackets. */
const HANDLE =
  /(?<![\w./-])(m\d+(?:-\d+)?\.[a-z]{3}|a\d+\.v\d+)(?![\w-])|\[((?:[^\s[\]]{1,200}\/)?m\d+(?:-\d+)?(?:\.[a-z]{3})?)\]/g;

/**
 * @param {string} conversation
 * @returns {Reader}
 */
export const storedIn = (conversation) => (handle, portion, signal) =>
  api.expand({ conversation, handle, ...portion }, signal);

/**
 * Reads the messages as one request had them, whatever its client has edited since.
 * @param {string} receipt
 * @returns {Reader}
 */
export const sentWith = (receipt) => (handle, portion, signal) =>
  api.expand({ receipt, handle, ...portion }, signal);

/**
 * @param {string} handle
 * @param {Reader} reader
 */
export function handleButton(handle, reader) {
  const onclick = () => openOriginal(handle, reader);
  const title = `Show the original of ${handle}`;
  return el("button", { type: "button", class: "handle", title, onclick }, handle);
}

/**
 * The text, with a button in place of each handle.
 * @param {string} text
 * @param {Reader} reader
 * @returns {Leaf[]}
 */
export function withHandles(text, reader) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(HANDLE)) {
    const handle = match[1] ?? match[2];
    const start = match.index + match[0].indexOf(handle);
    pieces.push(text.slice(done, start), handleButton(handle, reader));
    done = start + handle.length;
  }
  return [...pieces, text.slice(done)];
}

/**
 * @param {string} handle
 * @param {Reader} reader
 */
export function openOriginal(handle, reader) {
  const latest = new Latest();
  const lines = el("input", { placeholder: "20-60", size: 8 });
  const search = el("input", { type: "search" });
  const narrowing = el(
    "div",
    { class: "cluster", hidden: true },
    field("Lines", lines),
    field("Find", search, "grow"),
  );
  const output = el("div", { class: "stack" }, el("p", { class: "muted" }, "Loading…"));

  /** @param {Portion} portion */
  const read = (portion) =>
    latest.run(
      (signal) => reader(handle, portion, signal),
      (reading) => {
        if (lineCount(reading.text) > LINES_WORTH_NARROWING || reading.text.length > 2000) {
          narrowing.hidden = false;
        }
        fill(output, readingView(reading));
      },
      (error) => fill(output, errorNote(error)),
    );
  onTyped(lines, () => {
    search.value = "";
    read({ lines: lines.value.normalize("NFKC").trim() || undefined });
  });
  onTyped(search, () => {
    lines.value = "";
    read({ search: search.value.trim() || undefined });
  });

  const dialog = openDialog(`Original of ${handle}`, [narrowing, output], "wide");
  dialog.addEventListener("close", () => latest.cancel());
  read({});
}

/** @param {string} text */
const lineCount = (text) => text.trimEnd().split("\n").length;

/** @param {Reading} reading */
function readingView({ text, notice }) {
  const note = notice && el("p", { class: "note" }, notice);
  if (!text) return note || el("p", { class: "muted" }, "It has no text.");
  const copy = button([icon("copy"), "Copy"], async () => {
    const copied = navigator.clipboard.writeText(text).then(() => "Copied");
    fill(copy, await copied.catch(() => "The browser refused to copy"));
  });
  copy.hidden = !navigator.clipboard;
  /** @param {string} shown */
  const block = (shown) => el("pre", { class: "original", tabindex: 0 }, shown);
  return [
    note,
    foldedText(text, block, LONGEST_AT_FIRST),
    el("div", { class: "cluster spread muted" }, count(lineCount(text), "line"), copy),
  ];
}
