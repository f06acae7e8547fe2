// Adding, replacing and editing a memory.

/** @import { Memory, Note } from "../api/types.js" */

import { api } from "../api/client.js";
import { checkbox, field, options } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { toast } from "../ui/notices.js";
import { checked, inPlainWords } from "./errors.js";
import { KINDS, VERDICTS } from "./labels.js";

// The store's limits.
const TEXT_BYTES = 16_384;
const NAME_BYTES = 1024;

/** @param {(memory: Memory | null) => void} onStored */
export function addMemory(onStored) {
  const [note, scope, pinned] = [noteFields(), scopeFields(), el("input")];
  return openForm({
    title: "Add a memory",
    content: [
      ...note.content,
      scope.element,
      checkbox("Pin it, so that it is always offered and never evicted", pinned),
    ],
    action: "Add",
    async submit() {
      const added = { ...note.read(), scope: scope.read(), pinned: pinned.checked };
      const causes = { not_found: "You have no conversation of that name." };
      onStored(await store(added, causes));
    },
  });
}

/**
 * @param {Memory} old
 * @param {(memory: Memory | null) => void} onStored
 */
export function replaceMemory(old, onStored) {
  const note = noteFields(old.kind);
  return openForm({
    title: "Replace the memory",
    content: [
      el("blockquote", { dir: "auto" }, old.text),
      el("p", {}, "Write what holds now. This one is kept as what held until today."),
      ...note.content,
    ],
    action: "Replace",
    async submit() {
      onStored(await store({ ...note.read(), scope: old.scope, replaces: [old.id] }));
    },
  });
}

/** @param {Memory} memory */
export function editMemory(memory) {
  const text = el("textarea", { rows: 4, required: true }, memory.text);
  return openForm({
    title: "Edit the memory",
    content: [field("Text", text), el("p", {}, "The old wording stays in its history.")],
    action: "Save",
    submit: () =>
      api
        .changeMemory(memory.id, { text: checked("text", text.value, TEXT_BYTES) })
        .catch(inPlainWords()),
  });
}

/**
 * @param {Note} note
 * @param {Record<string, string>} [causes]
 */
async function store(note, causes) {
  const { verdict, why, memory } = await api.addMemory(note).catch(inPlainWords(causes));
  if (verdict === "ignore") throw new Error(`It was not stored: ${why}.`);
  toast(`${VERDICTS[verdict]}.`);
  return memory;
}

/** @param {string} [chosenKind] */
function noteFields(chosenKind) {
  const text = el("textarea", { rows: 3, required: true, placeholder: "I take my coffee black." });
  const automatic = el("option", { value: "" }, "automatic");
  const kind = el("select", {}, automatic, options(KINDS, chosenKind));
  const expires = el("input", { placeholder: "never", autocapitalize: "off", maxlength: 64 });
  return {
    content: [
      field("Text", text),
      el("div", { class: "field-row" }, field("Kind", kind), field("Expires", expires)),
      el(
        "p",
        {},
        "The expiry is “never”, a span such as 12h or 30d, or a date such as 2040-01-31.",
      ),
    ],
    read: () => ({
      text: checked("text", text.value, TEXT_BYTES),
      kind: kind.value || undefined,
      expires: checked("expiry", expires.value.normalize("NFKC").trim() || "never", NAME_BYTES),
    }),
  };
}

function scopeFields() {
  const name = el("input", { autocapitalize: "off" });
  const nameField = field("Name", name);
  nameField.hidden = true;
  const reach = el(
    "select",
    {},
    el("option", { value: "user" }, "everywhere"),
    el("option", { value: "project" }, "in one project"),
    el("option", { value: "conversation" }, "in one conversation"),
  );
  reach.addEventListener("change", () => (nameField.hidden = reach.value === "user"));
  return {
    element: el("div", { class: "field-row" }, field("Applies", reach), nameField),
    read() {
      if (reach.value === "user") return "user";
      const what = `${reach.value}'s name`;
      const given = checked(what, name.value, NAME_BYTES);
      if (/\p{Control}/u.test(given)) {
        throw new Error(`The ${what} has a tab or another invisible character.`);
      }
      return `${reach.value}:${given}`;
    },
  };
}
