// What went wrong with a memory, in words for the person at the page and not for a program's author.

import { ApiError } from "../api/client.js";
import { number } from "../ui/format.js";

/** @type {Record<string, string>} */
const CAUSES = {
  not_found: "This memory is no longer there. It may have been forgotten.",
  internal: "The server could not do this. Its log says why.",
  unknown: "The server did not answer as expected. Try again in a moment.",
};

/**
 * For a request's `catch`.
 * @param {Record<string, string>} [causes] By error code, where the caller knows better.
 * @returns {(error: unknown) => never}
 */
export const inPlainWords = (causes) => (error) => {
  if (!(error instanceof ApiError)) throw error;
  const quoted = error.message.replace(/`([^`]*)`/g, "“$1”").replace(/(?<![.?!])$/, ".");
  throw new ApiError(error.code, causes?.[error.code] ?? CAUSES[error.code] ?? quoted);
};

/**
 * What was typed, trimmed, unless it is blank or over the store's limit.
 * @param {string} what
 * @param {string} typed
 * @param {number} mostBytes
 */
export function checked(what, typed, mostBytes) {
  const [encoder, text] = [new TextEncoder(), typed.trim()];
  if (!text) throw new Error(`The ${what} is empty.`);
  if (/\p{Surrogate}/u.test(text)) throw new Error(`The ${what} has a broken character.`);
  const { read } = encoder.encodeInto(text, new Uint8Array(mostBytes));
  if (read === text.length) return text;
  const fitting = number([...text.slice(0, read)].length);
  throw new Error(`The ${what} is too long: only its first ${fitting} characters fit.`);
}
