// One message of a conversation.

/** @import { Message, ToolCall } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { handleButton, withHandles } from "../receipt/originals.js";
import { el } from "../ui/dom.js";
import { foldedText } from "../ui/folding.js";
import { capitalised, when } from "../ui/format.js";
import { markdownView, plainView } from "./markdown.js";

const LONGEST_AT_FIRST = 20_000;
const PREVIEW = 160;

/** @type {Record<string, string>} */
const SPEAKERS = { user: "You", tool: "Tool result", system: "System prompt" };

/**
 * @param {Pick<Message, "role" | "text"> & Partial<Message>} message With no index until stored.
 * @param {Reader} reader
 * @param {HTMLElement} [speech] In place of the view of its text.
 */
export function messageView(message, reader, speech) {
  const { role, text, markdown, index, timestamp, tool_calls = [] } = message;
  const speaker = message.name || SPEAKERS[role] || capitalised(role);
  const isSpeech = role === "user" || role === "assistant";
  const said = () =>
    speech ?? (markdown ? markdownView(markdown, reader) : plainView(text, reader));
  return el(
    "article",
    { class: "message", "data-role": role, "data-index": index, "aria-label": speaker },
    text && (isSpeech ? said() : aside(speaker, text, reader)),
    tool_calls.map((call) => toolCall(call, reader)),
    el(
      "div",
      { class: "meta" },
      isSpeech && message.name,
      timestamp && when(timestamp),
      index !== undefined && handleButton(`m${index + 1}`, reader),
    ),
  );
}

/**
 * @param {ToolCall} call
 * @param {Reader} reader
 */
const toolCall = (call, reader) => aside(`Calls ${call.name}`, call.arguments, reader);

/**
 * What is not speech takes one line until it is opened.
 * @param {string} title
 * @param {string} text
 * @param {Reader} reader
 */
function aside(title, text, reader) {
  /** @param {string} shown */
  const block = (shown) => el("pre", { tabindex: 0 }, withHandles(shown, reader));
  const preview = el("span", { class: "clipped" }, text.slice(0, PREVIEW));
  return el(
    "details",
    { class: "aside" },
    el("summary", {}, el("b", {}, title), preview),
    foldedText(text, block, LONGEST_AT_FIRST),
  );
}
