// Choosing one of the chats of an export.

/** @import { Chat } from "../api/types.js" */

import { button, searchBox } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { addRows } from "../ui/folding.js";
import { count } from "../ui/format.js";

const FIRST_ROWS = 100;

/** @param {Chat} chat */
export const chatTitle = ({ number, title }) => title || `Chat ${number}`;

/**
 * @param {string} name Of the export.
 * @param {Chat[]} chats
 * @param {(chat: Chat) => void} onChosen
 */
export function chooseChat(name, chats, onChosen) {
  const found = el("div", { class: "stack" });
  /** @param {Chat} chat */
  const row = (chat) => {
    const size = el("span", { class: "meta" }, count(chat.messages, "message"));
    const choose = () => {
      dialog.close();
      onChosen(chat);
    };
    const label = [el("span", { class: "clipped" }, chatTitle(chat)), " ", size];
    return el("li", {}, button(label, choose, "quiet choice"));
  };
  const find = () => {
    const sought = search.value.trim().toLowerCase();
    const matching = chats.filter((chat) => chatTitle(chat).toLowerCase().includes(sought));
    const list = el("ul", { "aria-label": "Chats" });
    const none = matching.length === 0 && el("p", { class: "muted" }, "No title has these words.");
    fill(found, list, addRows(list, matching, row, FIRST_ROWS), none);
  };
  const search = searchBox("Find a chat by its title", find);
  const intro = el("p", { class: "muted small" }, `${name} holds ${count(chats.length, "chat")}.`);
  find();
  const dialog = openDialog("Choose a chat", [intro, search, found]);
  search.focus();
}
