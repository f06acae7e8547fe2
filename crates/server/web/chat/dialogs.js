// What can be done to a whole conversation.

import { api } from "../api/client.js";
import { field } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { describe, toast } from "../ui/notices.js";

const STATE_EXAMPLE =
  "# Goal\nPlan the move.\n\n# Constraints\n- Nothing on Fridays.\n\n# To do\n- ";

/** @param {string} conversation */
export async function editState(conversation) {
  const text = el("textarea", { class: "code", rows: 14, placeholder: STATE_EXAMPLE });
  try {
    text.value = (await api.state(conversation)).markdown;
  } catch (error) {
    toast(describe(error));
    return;
  }
  const isSaved = await openForm({
    title: "Working state",
    style: "wide",
    content: [
      el("p", {}, "It stands at the front of every context, and no compaction touches it."),
      field("State in Markdown", text),
    ],
    action: "Save",
    submit: () => api.setState(conversation, text.value),
  });
  if (isSaved) toast("The working state is saved.");
}

/**
 * @param {string} conversation
 * @param {string} title
 */
export const confirmDeletion = (conversation, title) =>
  openForm({
    title: "Delete this conversation?",
    content: [
      el("blockquote", {}, title),
      el("p", {}, "It is erased for good, with its branches and all that was learned only here."),
    ],
    action: "Delete",
    isDestructive: true,
    submit: () => api.deleteConversation(conversation),
  });
