// Buttons and form fields.

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

import { el } from "./dom.js";
import { icon } from "./icons.js";

const TYPING_PAUSE_MS = 180;

/**
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {string} [style] `primary`, `danger`, `quiet`, or a class of the caller's.
 */
export const button = (label, onclick, style = "") =>
  el("button", { type: "button", class: `button ${style}`, onclick: () => onclick() }, label);

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [style]
 */
export function iconButton(name, label, onclick, style = "") {
  const element = button(icon(name), onclick, `quiet square ${style}`);
  element.title = element.ariaLabel = label;
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [style]
 */
export function field(label, control, style = "") {
  // Without its own label, a control's name would include its value.
  control.ariaLabel = label;
  return el("label", { class: `field ${style}` }, el("span", {}, label), control);
}

/**
 * @param {string} label
 * @param {HTMLInputElement} input
 */
export function checkbox(label, input) {
  input.type = "checkbox";
  return el("label", { class: "check" }, input, label);
}

/**
 * @param {string[]} values
 * @param {string} [chosen]
 */
export const options = (values, chosen) =>
  values.map((value) => el("option", { value, selected: value === chosen }, value));

/**
 * Whether a key belongs to an input method. Safari ends the composition before it sends the Enter
 * that confirms it, and only the key code tells.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/**
 * Acts when typing pauses, and never on the half-made text of an input method.
 * @param {HTMLInputElement} input
 * @param {() => unknown} act
 */
export function onTyped(input, act) {
  let timer = 0;
  /** @param {Event} event */
  const wait = (event) => {
    clearTimeout(timer);
    if (!(event instanceof InputEvent && event.isComposing)) {
      timer = setTimeout(act, TYPING_PAUSE_MS);
    }
  };
  input.addEventListener("input", wait);
  input.addEventListener("compositionend", wait);
}

/**
 * @param {string} label
 * @param {() => unknown} search
 */
export function searchBox(label, search) {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label });
  onTyped(input, search);
  return input;
}
