// Modal dialogs. The browser keeps the focus inside, closes them on Escape and gives the focus back.

/** @import { Child } from "./dom.js" */

import { button, iconButton, isComposing } from "./controls.js";
import { el, fill } from "./dom.js";
import { errorNote } from "./notices.js";

const UNSAVED = "What you wrote here would be lost. Choose Cancel to discard it.";

/**
 * @param {string} title
 * @param {Child} content
 * @param {string} [style] `wide`, for long text.
 * @param {() => boolean} [mayClose] Asked at Escape and at the Close button.
 */
export function openDialog(title, content, style = "", mayClose = () => true) {
  const close = iconButton("close", "Close", () => mayClose() && dialog.close());
  /** @type {HTMLDialogElement} */
  const dialog = el(
    "dialog",
    { class: style, "aria-label": title, onclose: () => dialog.remove() },
    el("header", {}, el("h2", {}, title), close),
    el("div", { class: "dialog-body" }, content),
  );
  // A browser lets `cancel` be refused only once in a row, so the key itself is held back too.
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !isComposing(event) && !mayClose()) event.preventDefault();
  });
  dialog.addEventListener("cancel", (event) => mayClose() || event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form that stays open, with what was typed, until `submit` succeeds.
 * @param {object} form
 * @param {string} form.title
 * @param {Child[]} form.content
 * @param {string} form.action The label of its button.
 * @param {() => unknown} form.submit
 * @param {boolean} [form.isDestructive] Puts the focus on Cancel.
 * @param {string} [form.style]
 * @returns {Promise<boolean>} Whether it was submitted.
 */
export function openForm({ title, content, action, submit, isDestructive = false, style }) {
  const problem = el("div");
  const cancel = button("Cancel", () => dialog.close());
  const confirm = el("button", { class: `button ${isDestructive ? "danger" : "primary"}` }, action);
  const form = el("form", {}, ...content, problem, el("footer", {}, cancel, confirm));
  const texts = Array.from(form.querySelectorAll("textarea"), (area) => ({
    area,
    was: area.value,
  }));
  const mayClose = () => {
    const isEdited = texts.some(({ area, was }) => area.value !== was);
    if (isEdited) fill(problem, el("p", { class: "note", role: "alert" }, UNSAVED));
    return !isEdited;
  };
  const dialog = openDialog(title, form, style, mayClose);
  const first = /** @type {HTMLElement | null} */ (form.querySelector("input, textarea, select"));
  (isDestructive ? cancel : first)?.focus();

  form.addEventListener("keydown", (event) => {
    const isShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (isShortcut && !isComposing(event)) form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      await submit();
      dialog.close("submitted");
    } catch (error) {
      fill(problem, errorNote(error));
    }
    confirm.ariaDisabled = null;
  });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "submitted"));
  });
}
