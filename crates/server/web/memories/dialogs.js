// Adding, editing and forgetting a memory.

/** @import { Memory } from "../api/types.js" */

import { api } from "../api/client.js";
import { checkbox, field, options } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { toast } from "../ui/notices.js";
import { KINDS, VERDICTS } from "./labels.js";

/** @param {(memory: Memory | null) => void} onAdded */
export function addMemory(onAdded) {
  const text = el("textarea", { rows: 3, required: true, placeholder: "I take my coffee black." });
  const kind = el("select", {}, el("option", { value: "" }, "automatic"), options(KINDS));
  const scope = el("input", { placeholder: "user, project:x", autocapitalize: "off" });
  const expires = el("input", { placeholder: "never, or 30d", autocapitalize: "off" });
  const pinned = el("input");
  return openForm({
    title: "Add a memory",
    content: [
      field("Text", text),
      el(
        "div",
        { class: "field-row" },
        field("Kind", kind),
        field("Scope", scope),
        field("Expires", expires),
      ),
      checkbox("Pin it, so that it is always offered and never evicted", pinned),
    ],
    action: "Add",
    async submit() {
      const decision = await api.addMemory({
        text: text.value,
        kind: kind.value || undefined,
        scope: scope.value.trim() || undefined,
        expires: expires.value.trim() || undefined,
        pinned: pinned.checked,
      });
      toast(`${VERDICTS[decision.verdict]}: ${decision.why}`);
      onAdded(decision.memory);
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
    submit: () => api.changeMemory(memory.id, { text: text.value }),
  });
}

/** @param {Memory} memory */
export function forgetMemory(memory) {
  const purge = el("input");
  const effect =
    "It is deleted with all that it replaced, and hidden in the messages that say it. The console's receipts are cleared, since they quote it.";
  return openForm({
    title: "Forget this memory?",
    content: [
      el("blockquote", {}, memory.text),
      el("p", {}, effect),
      checkbox("Purge: also erase the original wording of those messages", purge),
    ],
    action: "Forget",
    isDestructive: true,
    async submit() {
      const { memories, messages } = await api.forgetMemory(memory.id, purge.checked);
      const forgotten = count(memories.length, "memory", "memories");
      toast(`Forgot ${forgotten}, and changed ${count(messages.length, "message")}.`);
    },
  });
}
