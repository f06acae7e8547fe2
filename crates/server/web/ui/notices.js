// Empty states, errors and passing messages.

/** @import { Child } from "./dom.js" */

import { button } from "./controls.js";
import { byId, el } from "./dom.js";
import { capitalised } from "./format.js";

const TOAST_MS = 6000;

/**
 * @param {string} title
 * @param {string} advice
 * @param {Child[]} more
 */
export const emptyNote = (title, advice, ...more) =>
  el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice), ...more);

/** @param {unknown} error */
export const describe = (error) =>
  capitalised(error instanceof Error ? error.message : String(error));

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export const errorNote = (error, retry) =>
  el(
    "div",
    { class: "note error", role: "alert" },
    el("span", {}, describe(error)),
    retry && button("Try again", retry),
  );

/** @param {string} text */
export function toast(text) {
  const element = el("p", { class: "toast" }, text);
  byId("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/**
 * Tells a screen reader, and shows nothing.
 * @param {string} text
 */
export function announce(text) {
  byId("announcer").textContent = text;
}
