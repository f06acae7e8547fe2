import type { LanguageModelMiddleware, Tool } from "ai";
import type { AsyncSettings, Receipt } from "./index.js";

/** The tools come from each call, and a message is pinned through its `providerOptions`. */
export interface MiddlewareOptions extends Omit<AsyncSettings, "tools" | "pin"> {
  /** Called before each call to the model. */
  onFit?: (fit: { receipt: Receipt; notes: string[] }) => unknown;
  /** How many conversations keep their work between calls; 64 by default. */
  maxConversations?: number;
}

export type CtxmemMiddleware = LanguageModelMiddleware & {
  /** Add these to a call's tools, and the model can search and read what was left out. */
  tools: {
    ctxmem_search: Tool<{ query: string }, string>;
    ctxmem_expand: Tool<{ handle: string; lines?: string; search?: string }, string>;
  };
};

/** Middleware for `wrapLanguageModel` that fits each prompt, with its tools, into the budget. */
export function ctxmemMiddleware(options: MiddlewareOptions): CtxmemMiddleware;
