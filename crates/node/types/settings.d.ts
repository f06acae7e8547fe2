/** A number of tokens, such as `3000` or `"32k"`. */
export type Tokens = number | string;

export type Strategy =
  "managed" | "none" | "buffer" | "window" | "truncate" | "summary" | "mask" | "tiered";

/** The flags of `ctxmem fit`. A fit needs `budget` or `window`. */
export interface Settings {
  /** The most tokens that the prompt may have. */
  budget?: Tokens;
  /** The model's whole window: the budget is this less the reserve. */
  window?: Tokens;
  /** Room in the window for the reply, as tokens or a share; `"12%"` by default. */
  reserve?: Tokens;
  strategy?: Strategy;
  /** How many turns the window strategy keeps. */
  turns?: number;
  /** The model that the context is for; by default the request's own. */
  model?: string;
  /** `o200k_base`, `cl100k_base`, `estimate`, or the path of a tokenizer.json. */
  tokenizer?: string;
  /** The input's format, if it should not be told from the content. */
  format?: string;
  /** Which chat of a ChatGPT export: its number, id or title. */
  chat?: number | string;
  /** What to keep, summarise, put aside, drop or isolate: TOML text, or the table itself. */
  shelfLife?: string | object;
  /** Today's date; by default the newest message's timestamp. */
  now?: Date | string;
  /** The working state, which every context starts with. */
  state?: string;
  /** Messages that always stay, counted from 1. */
  pin?: readonly number[];
  /** Tool definitions that you send beside the messages. They count against the budget. */
  tools?: readonly object[];
  /** Compact once the prompt passes this share of the budget. */
  compactAt?: number;
  /** Compact the recent turns down to this share of their room. */
  compactTo?: number;
  /** Shares of the room. */
  shares?: string | { recall?: number; facts?: number; summary?: number; index?: number };
  /** What stands in for old tool results. */
  standIn?: "stub" | "excerpt" | "summary" | "batch-summary";
  /** When the context shows handles. "auto" is only if the tools include `ctxmem_expand`. */
  handles?: "always" | "auto" | "never";
  /** Who writes summaries: code, or the model in `OPENAI_MODEL`. */
  summariser?: "extractive" | "model";
  /** The name of a built-in prompt, such as `terse`, or a prompt's own text. */
  prompt?: string;
  /** The summariser's own window; longer sources are summarised in pieces. */
  summaryWindow?: Tokens;
  /** Let the built-in offline model answer, and open no connection. */
  offline?: boolean;
  /** `local`, `remote`, or a model's folder. */
  embedder?: string;
  embeddingModel?: string;
  embeddingUrl?: string;
  search?: "keyword" | "vector" | "both";
  /** Have a local cross-encoder read the best hits again. */
  rerank?: boolean;
  rerankModel?: string;
}

/** A model's reply to a prompt. If it throws or is rejected, the extractive summary stands in. */
export type Summariser = (prompt: string) => string | PromiseLike<string>;

export interface AsyncSettings extends Omit<Settings, "summariser"> {
  summariser?: Settings["summariser"] | Summariser;
}
