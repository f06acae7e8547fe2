// The stored messages of the open conversation: a stretch of them, and more on request.

/** @import { Conversation, History, Message } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";
import { parseMarkdown } from "./markdown.js";

const PAGE = 50;

/** @typedef {{ conversation: Conversation | null, messages: Message[] }} Transcript */
/** @typedef {(name: string, known: Transcript, signal: AbortSignal) => Promise<Transcript>} Loader */

/** @type {Transcript} */
export const NOTHING_STORED = { conversation: null, messages: [] };

/** @param {Transcript} transcript */
const end = ({ messages }) => (messages.at(-1)?.index ?? -1) + 1;

/** @param {Transcript} transcript */
export const hasLater = (transcript) => end(transcript) < (transcript.conversation?.messages ?? 0);

/**
 * Adds the trees of the replies. What people type is not Markdown.
 * @param {Message[]} messages
 * @param {AbortSignal} signal
 */
async function parsed(messages, signal) {
  const replies = messages.map(({ role, text }) => (role === "assistant" ? text : ""));
  const trees = await parseMarkdown(replies, signal);
  return messages.map((message, index) => ({ ...message, markdown: trees[index] }));
}

/**
 * @param {string} name
 * @param {number} offset
 * @param {AbortSignal} signal
 * @returns {Promise<History | null>} Null if there is no such conversation.
 */
const pageAt = (name, offset, signal) =>
  api.history(name, { offset: Math.max(0, offset), limit: PAGE }, signal).catch((error) => {
    if (hasCode(error, "not_found")) return null;
    throw error;
  });

/**
 * @param {History | null} page
 * @param {Message[]} before
 * @param {AbortSignal} signal
 * @returns {Promise<Transcript>}
 */
async function transcriptOf(page, before, signal) {
  if (!page) return NOTHING_STORED;
  const messages = [...before, ...(await parsed(page.items, signal))];
  return { conversation: page.conversation, messages };
}

/**
 * Brings a transcript up to date. Messages that have not changed stay the same objects.
 * @type {Loader}
 */
export async function withNewest(name, known, signal) {
  const offset = end(known);
  const page = await pageAt(name, offset, signal);
  if (!page) return NOTHING_STORED;
  const { conversation } = page;
  const isUnchanged =
    conversation.revision === known.conversation?.revision && conversation.messages >= offset;
  if (page.next_offset === null && (offset === 0 || isUnchanged)) {
    return transcriptOf(page, known.messages, signal);
  }
  return transcriptOf(await pageAt(name, conversation.messages - PAGE, signal), [], signal);
}

/** @type {Loader} */
export async function withEarlier(name, known, signal) {
  const first = known.messages[0].index;
  const offset = Math.max(0, first - PAGE);
  const page = await api.history(name, { offset, limit: first - offset }, signal);
  return { ...known, messages: [...(await parsed(page.items, signal)), ...known.messages] };
}

/** @type {Loader} */
export const withLater = async (name, known, signal) =>
  transcriptOf(await pageAt(name, end(known), signal), known.messages, signal);

/**
 * @param {number} index
 * @returns {Loader}
 */
export const around = (index) => async (name, known, signal) => {
  const page = await pageAt(name, index - PAGE / 2, signal);
  if (page?.items.length === 0) return withNewest(name, known, signal);
  return transcriptOf(page, [], signal);
};
