// What an empty conversation shows, and who answers.

/** @import { Server } from "../api/types.js" */

import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { emptyNote } from "../ui/notices.js";

const OPENERS = ["I am vegetarian, and I live in Porto.", "我对花生过敏。", "Where do I live?"];

/**
 * @param {Server} server
 * @param {(text: string) => void} choose
 */
export function welcome(server, choose) {
  const fitting = "Every reply is made within the token budget, however long you talk.";
  const remembering = "Say something about yourself, then ask about it in a new chat.";
  const openers = OPENERS.map((text) => button(text, () => choose(text)));
  const element = emptyNote(
    "Start a conversation",
    server.memory ? `${fitting} ${remembering}` : fitting,
    server.memory && el("div", { class: "cluster" }, openers),
  );
  element.classList.add("large");
  return element;
}

/** @param {Server} server */
export function modelNote({ model }) {
  const offline = "The offline model answers by quoting its context. Name a real one in .env.";
  return el("p", { class: "model-note" }, model ? `${model} answers.` : offline);
}
