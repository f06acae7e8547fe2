// The stored messages of the open conversation: its newest pages, and earlier ones on request.

/** @import { Conversation, History, Message } from "../api/types.js" */

import { api, hasCode } from "../api/client.js";

const PAGE = 50;

/** @typedef {{ conversation: Conversation | null, messages: Message[] }} Transcript */

/** @type {Transcript} */
export const NOTHING_STORED = { conversation: null, messages: [] };

/**
 * Brings a transcript up to date. Messages that have not changed stay the same objects.
 * @param {string} name
 * @param {Transcript} known
 * @param {AbortSignal} signal
 * @returns {Promise<Transcript>}
 */
export async function withNewest(name, known, signal) {
  const offset = (known.messages.at(-1)?.index ?? -1) + 1;
  /** @type {History} */
  let page;
  try {
    page = await api.history(name, { offset, limit: PAGE }, signal);
  } catch (error) {
    if (hasCode(error, "not_found")) return NOTHING_STORED;
    throw error;
  }
  const { conversation } = page;
  const isUnchanged =
    conversation.revision === known.conversation?.revision && conversation.messages >= offset;
  if (page.next_offset === null && (offset === 0 || isUnchanged)) {
    return { conversation, messages: [...known.messages, ...page.items] };
  }
  const last = { offset: Math.max(0, conversation.messages - PAGE), limit: PAGE };
  return { conversation, messages: (await api.history(name, last, signal)).items };
}

/**
 * @param {string} name
 * @param {Transcript} known
 * @param {AbortSignal} signal
 * @returns {Promise<Transcript>}
 */
export async function withEarlier(name, known, signal) {
  const end = known.messages[0].index;
  const offset = Math.max(0, end - PAGE);
  const page = await api.history(name, { offset, limit: end - offset }, signal);
  return { ...known, messages: [...page.items, ...known.messages] };
}
