export type * from "./settings.js";
export type * from "./receipt.js";
export * from "./memory.js";

import type { Receipt } from "./receipt.js";
import type { AsyncSettings, Settings } from "./settings.js";

/**
 * OpenAI chat messages, Responses items or Anthropic messages; a whole request body; or the
 * content of a file that `ctxmem fit` reads.
 */
export type Input = readonly object[] | object | string | Uint8Array;

type MessageOf<I> = I extends readonly (infer M)[]
  ? M
  : I extends { messages: readonly (infer M)[] } | { input: readonly (infer M)[] }
    ? M
    : Message;
type RequestOf<I> = I extends string | Uint8Array
  ? unknown
  : I extends readonly (infer M)[]
    ? M[]
    : I;

/** A message whose type was not given. */
export type Message = Record<string, any>;

/** What to send, and the account of it. */
export interface Context<M = Message, R = unknown> {
  /** In the input's dialect. */
  messages: M[];
  /** The input's whole shape, such as a request body, with these messages in it. */
  request: R;
  receipt: Receipt;
  /** The receipt as a few lines of text. */
  report: string;
  /** What was skipped or repaired, and what the sender has to do. */
  notes: string[];
}

export interface FitOptions {
  /** A last user message, which is fitted but not kept. */
  query?: string;
}

/** Fits a conversation into a budget, on this thread. */
export function fit<I extends Input>(
  input: I,
  options: Settings & FitOptions,
): Context<MessageOf<I>, RequestOf<I>>;

/** Fits a conversation on another thread. Its summariser may be a function. */
export function fitAsync<I extends Input>(
  input: I,
  options: AsyncSettings & FitOptions,
): Promise<Context<MessageOf<I>, RequestOf<I>>>;

/** The exact original behind a handle, such as `m12.kqa`. */
export function expand(
  input: Input,
  handle: string,
  options?: Pick<Settings, "chat" | "format">,
): string;

/** The definitions of `ctxmem_search` and `ctxmem_expand`, which `Fitter.runTool` answers. */
export function lookupTools(format?: ApiFormat): any[];

export type ApiFormat = "openai" | "responses" | "anthropic";

/**
 * One conversation, fitted again as it grows. Async calls run in the order in which they were
 * made. While one is pending, the other methods throw.
 */
export class Fitter<M extends object = Message> {
  constructor(settings: AsyncSettings);
  /** The number of messages, as handles and pins count them. */
  readonly length: number;
  push(message: M): void;
  extend(messages: readonly M[]): void;
  extendAsync(messages: readonly M[]): Promise<void>;
  /** Takes the whole history again, and keeps the work done for its unchanged start. */
  update(input: Input): void;
  updateAsync(input: Input): Promise<void>;
  /** Replaces the working state. */
  setState(state: string): void;
  fit(options?: FitOptions): Context<M>;
  fitAsync(options?: FitOptions): Promise<Context<M>>;
  /** The exact original behind a handle. */
  expand(handle: string): string;
  /** The result of a model's call to a lookup tool. Its arguments are an object, or JSON text. */
  runTool(name: string, input: unknown): string;
  runToolAsync(name: string, input: unknown): Promise<string>;
  /** Frees the conversation now, and not when the fitter is collected. */
  close(): void;
}

export class CtxmemError extends Error {}
/** Messages or an argument cannot be used. */
export class InputError extends CtxmemError {}
/** A setting is unknown, or out of its range. */
export class SettingError extends CtxmemError {}
/** What must stay does not fit. */
export class BudgetError extends CtxmemError {
  budget: number;
  /** The smallest budget that would do. */
  needed: number;
}
/** There is no such message, conversation, memory or user. */
export class NotFoundError extends CtxmemError {}
/** The database cannot be opened, read or written. */
export class StoreError extends CtxmemError {}
/** A model cannot be loaded or called. */
export class ModelError extends CtxmemError {}
