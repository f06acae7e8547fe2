// The ways to give the playground a transcript: drop, pick, paste, or take the sample.

import { button, field } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";

/** @typedef {(name: string, content: File | Promise<string>) => void} Take */

const PASTED = "Pasted text";
const EXAMPLE = '[{"role": "user", "content": "…"}]';

async function sample() {
  const response = await fetch(new URL("sample.json", import.meta.url));
  if (!response.ok) throw new Error(`The sample cannot be loaded: status ${response.status}.`);
  return response.text();
}

/** @param {Take} take */
function openPasteForm(take) {
  const text = el("textarea", { class: "code", rows: 14, required: true, placeholder: EXAMPLE });
  openForm({
    title: "Paste a transcript",
    style: "wide",
    content: [field("Transcript", text)],
    action: "Compare",
    submit: () => take(PASTED, Promise.resolve(text.value)),
  });
}

/** @param {Take} take */
export function intakeButtons(take) {
  const picker = el("input", {
    type: "file",
    hidden: true,
    onchange: () => {
      const [file] = picker.files ?? [];
      if (file) take(file.name, file);
      // Otherwise the same file could not be picked again after an edit.
      picker.value = "";
    },
  });
  return el(
    "div",
    { class: "cluster" },
    button("Try the sample", () => take("Sample: a radio station's move", sample()), "sample"),
    button("Choose a file", () => picker.click()),
    button("Paste", () => openPasteForm(take)),
    picker,
  );
}

/**
 * Takes whatever is dropped or pasted on the page while `view` is shown.
 * @param {HTMLElement} view
 * @param {Take} take
 */
export function acceptDropsAndPastes(view, take) {
  /**
   * @param {Event} event
   * @param {DataTransfer | null} data
   */
  const receive = (event, data) => {
    view.classList.remove("dropping");
    if (view.hidden || !data) return;
    const [file] = data.files;
    const isForField = event.target instanceof Element && event.target.closest("input, dialog");
    const text = isForField ? "" : data.getData("text/plain");
    if (file) take(file.name, file);
    else if (text) take(PASTED, Promise.resolve(text));
    else return;
    event.preventDefault();
  };
  addEventListener("dragover", (event) => {
    if (view.hidden) return;
    event.preventDefault();
    view.classList.add("dropping");
  });
  addEventListener("dragleave", () => view.classList.remove("dropping"));
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  document.addEventListener("paste", (event) => receive(event, event.clipboardData));
}
