import type { ApiFormat, Context, Message } from "./index.js";
import type { PastQuote, Remembered } from "./receipt.js";
import type { AsyncSettings, Tokens } from "./settings.js";

export interface MemorySettings extends Omit<
  AsyncSettings,
  "pin" | "state" | "tools" | "chat" | "format"
> {
  /** A SQLite file or a `postgres://` URL; by default the command's database. */
  db?: string;
  /** The user of calls that name none. */
  user?: string;
  /** Who decides what to remember; `rules` by default, which calls no model. */
  learn?: "rules" | "model" | "off";
  /** The most memories to keep for a user. */
  capacity?: number;
  /** What goes first at the capacity. */
  policy?: "oldest" | "lru" | "importance";
}

export type MemoryKind = "fact" | "preference" | "rule" | "decision";
export type Scope = "user" | `project:${string}` | `conversation:${string}`;
export type Metadata = Record<string, string | number | boolean>;

export interface ForUser {
  user?: string;
}

export interface Place extends ForUser {
  conversation?: string;
  project?: string;
  timezone?: string;
  metadata?: Metadata;
}

export interface Note extends ForUser {
  kind?: MemoryKind;
  scope?: Scope;
  pinned?: boolean;
  /** From 0 to 1. */
  importance?: number;
  /** A span such as `"30d"`, a date or a time. */
  expires?: Date | string;
  metadata?: Metadata;
  /** The ids of the memories that it supersedes. */
  replaces?: readonly number[];
}

export interface Filter extends ForUser {
  kind?: MemoryKind;
  scope?: Scope;
  pinned?: boolean;
  metadata?: Metadata;
  /** Include superseded memories. */
  history?: boolean;
  limit?: number;
}

/** A note, or a statement learned from the user's words. Times are RFC 3339. */
export interface MemoryRecord {
  id: number;
  text: string;
  kind: MemoryKind;
  scope: Scope;
  subject: string | null;
  speaker: string | null;
  metadata: Metadata;
  importance: number;
  pinned: boolean;
  sources: { conversation: string; message: number; span: { start: number; end: number } }[];
  said: string;
  held_from: string | null;
  held_until: string | null;
  created: string;
  updated: string;
  last_used: string;
  uses: number;
  expires: string | null;
  superseded_by: number | null;
  history: { at: string; action: string; why: string; text: string | null }[];
}

/** What was done with one statement. */
export interface Decision {
  verdict: "add" | "merge" | "supersede" | "ignore" | "forget";
  candidate: string;
  why: string;
  memory: MemoryRecord | null;
  replaced: number[];
  evicted: number[];
  may_forget: MemoryRecord[];
}

export interface Added {
  conversation: string;
  messages: number;
  learned: Decision[];
}

/** Text to put before the user's message, and what it shows. */
export interface Recalled {
  text: string;
  tokens: number;
  memories: Remembered[];
  memories_left_out: Remembered[];
  past_quotes: PastQuote[];
}

export interface Deleted {
  conversations: string[];
  memories: number;
  /** Whether the old bytes were overwritten. */
  erased: boolean;
}

export interface Forgotten {
  memories: number[];
  /** The conversation and index of each message that was changed. */
  messages: [string, number][];
  states: number;
  artifacts: number;
  erased: boolean;
  /** The memories that stay, with the words taken out of them. */
  reworded: number[];
  common: string[];
  /** Passages that may still hold the fact. */
  remaining: {
    conversation: string | null;
    handle: string | null;
    memory: number | null;
    text: string;
  }[];
  more_remaining: number;
}

/** Stored conversations and long-term memory, in the database that the command uses. */
export class Memory {
  constructor(settings?: MemorySettings);
  /** Stores messages and learns from them. A string is one message of the user's. */
  add(messages: string | readonly object[], options?: Place & { learn?: boolean }): Promise<Added>;
  /** Stores a note exactly as given. */
  remember(text: string, options?: Note): Promise<Decision>;
  /** The memories that match, best first. */
  search(query: string, options?: Filter): Promise<(MemoryRecord & { score: number })[]>;
  /** The memories, newest first. */
  list(options?: Filter & { offset?: number }): Promise<MemoryRecord[]>;
  get(id: number, options?: ForUser): Promise<MemoryRecord>;
  update(id: number, options: ForUser & { text?: string; pinned?: boolean }): Promise<MemoryRecord>;
  /** What memories and other conversations say about a message. */
  recall(query: string, options?: Place & { budget?: Tokens }): Promise<Recalled>;
  /** A stored conversation's context, with what memory recalls. */
  context<M = Message>(
    conversation: string,
    options?: ForUser & { query?: string; budget?: Tokens; timezone?: string; format?: ApiFormat },
  ): Promise<Context<M, M[]>>;
  /** Deletes a memory, and hides its traces in all that the user has stored. */
  forget(id: number, options?: ForUser & { purge?: boolean }): Promise<Forgotten>;
  deleteConversation(conversation: string, options?: ForUser): Promise<Deleted>;
  deleteUser(user: string): Promise<Deleted>;
  users(): Promise<string[]>;
  /** Waits for the calls in flight, and lets go of the database. A later call opens it again. */
  close(): Promise<void>;
}
