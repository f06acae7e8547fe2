// The routes of the HTTP API.

/** @import * as T from "./types.js" */

import { readEvents } from "./events.js";
import { identityHeaders, savedKey } from "./identity.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Query */
/** @typedef {{ query?: Query, body?: object, signal?: AbortSignal }} Options */

export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {T.Chat[]} [chats] Those of an export, if one has to be chosen.
   */
  constructor(code, message, chats) {
    super(message);
    this.code = code;
    this.chats = chats;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

const unreachable = () =>
  new ApiError("unreachable", "The server cannot be reached. Is ctxmem serve still running?");

/** @type {() => Promise<boolean>} */
let askForKey = async () => false;

/** @param {() => Promise<boolean>} ask Says whether a new key was given. */
export function onKeyNeeded(ask) {
  askForKey = ask;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<Response>}
 */
async function send(method, path, options) {
  const { query = {}, body, signal } = options;
  const url = new URL(`api/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) url.searchParams.set(name, String(value));
  }
  const key = savedKey();
  const response = await fetch(url, {
    method,
    signal,
    cache: "no-store",
    headers: { ...identityHeaders(), ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
  }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  if (response.status === 401 && (key !== savedKey() || (await askForKey()))) {
    return send(method, path, options);
  }
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(
    error?.code ?? "unknown",
    error?.message ?? `The server answered with status ${response.status}.`,
    error?.chats,
  );
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
const json = async (method, path, options = {}) => (await send(method, path, options)).json();

/**
 * Asks with a key that is not saved yet.
 * @param {string} key
 * @returns {Promise<T.Server | null>} Null if it is refused.
 */
export async function setupWithKey(key) {
  const options = { headers: { "x-ctxmem-key": key } };
  const response = await fetch(new URL("api/server", document.baseURI), options).catch(() => {
    throw unreachable();
  });
  return response.ok ? response.json() : null;
}

const segment = encodeURIComponent;

/**
 * @param {{ conversation: string, id: string, message: string } & T.Fitting} request
 * @param {{ text: (piece: string) => void, tool: (call: T.ToolCall) => void }} on
 * @param {AbortSignal} signal
 * @returns {Promise<T.Turn>}
 */
async function chat(request, on, signal) {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = { ...request, timezone, stream: true };
  const response = await send("POST", "chat", { body, signal });
  try {
    for await (const { event, data } of readEvents(response)) {
      if (event === "text") on.text(data.text);
      if (event === "tool") on.tool(data);
      if (event === "done") return data;
      if (event === "error") throw new ApiError(data.error.code, data.error.message);
    }
  } catch (error) {
    if (error instanceof ApiError || signal.aborted) throw error;
  }
  throw new ApiError("unreachable", "The connection broke before the reply was finished.");
}

export const api = {
  chat,

  /** @type {() => Promise<T.Server>} */
  server: () => json("GET", "server"),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Page<T.Conversation>>} */
  conversations: (query, signal) => json("GET", "history", { query, signal }),

  /** @type {(name: string, query: Query, signal: AbortSignal) => Promise<T.History>} */
  history: (name, query, signal) => json("GET", `history/${segment(name)}`, { query, signal }),

  /** @type {(name: string) => Promise<T.Conversation>} */
  fork: (name) => json("POST", `history/${segment(name)}/fork`, { body: {} }),

  /** @type {(texts: string[], signal?: AbortSignal) => Promise<{ documents: T.Markdown[] }>} */
  markdown: (texts, signal) => json("POST", "markdown", { body: { texts }, signal }),

  /** @type {(name: string) => Promise<unknown>} */
  deleteConversation: (name) => json("DELETE", `history/${segment(name)}`),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Page<T.Passage>>} */
  search: (query, signal) => json("GET", "search", { query, signal }),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Reading>} */
  expand: (query, signal) => json("GET", "expand", { query, signal }),

  /** @type {(body: object, signal: AbortSignal) => Promise<T.Reading>} */
  expandTranscript: (body, signal) => json("POST", "expand", { body, signal }),

  /** @type {(name: string) => Promise<{ markdown: string }>} */
  state: (name) => json("GET", `state/${segment(name)}`),

  /** @type {(name: string, markdown: string) => Promise<unknown>} */
  setState: (name, markdown) => json("PUT", `state/${segment(name)}`, { body: { markdown } }),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Page<T.Figures>>} */
  receipts: (query, signal) => json("GET", "receipts", { query, signal }),

  /** @type {(id: string, signal: AbortSignal) => Promise<T.Account>} */
  receipt: (id, signal) => json("GET", `receipts/${segment(id)}`, { signal }),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Page<T.Request>>} */
  requests: (query, signal) => json("GET", "requests", { query, signal }),

  /** @type {(id: string, signal: AbortSignal) => Promise<T.Request>} */
  request: (id, signal) => json("GET", `requests/${segment(id)}`, { signal }),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.SavingsReport>} */
  savings: (query, signal) => json("GET", "savings", { query, signal }),

  /** @type {(query: Query, signal: AbortSignal) => Promise<T.Memories>} */
  memories: (query, signal) => json("GET", "memories", { query, signal }),

  /** @type {(id: string, signal?: AbortSignal) => Promise<T.MemoryRecord>} */
  memory: (id, signal) => json("GET", `memories/${segment(id)}`, { signal }),

  /** @type {(body: T.Note) => Promise<T.Decision>} */
  addMemory: (body) => json("POST", "memories", { body }),

  /** @type {(id: number, body: { text?: string, pinned?: boolean }) => Promise<T.Memory>} */
  changeMemory: (id, body) => json("PATCH", `memories/${id}`, { body }),

  /** @type {(id: number, purge: boolean) => Promise<T.Forgotten>} */
  forgetMemory: (id, purge) => json("DELETE", `memories/${id}`, { query: { purge } }),

  /** @type {(body: T.Erasure) => Promise<T.Forgotten>} */
  erase: (body) => json("POST", "erase", { body }),

  /** @type {(signal: AbortSignal) => Promise<T.Stats>} */
  stats: (signal) => json("GET", "stats", { signal }),

  /** @type {(body: object, signal: AbortSignal) => Promise<T.Comparison>} */
  compare: (body, signal) => json("POST", "compare", { body, signal }),
};
