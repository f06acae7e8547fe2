/** What a context holds, what it omits, and why. */
export interface Receipt {
  strategy: string;
  tokenizer: string;
  /** Whether the counts are estimates, with this `margin`. */
  estimated: boolean;
  margin: number | null;
  budget: number;
  tokens: number;
  original_tokens: number;
  /** The tokens of each part. */
  parts: Record<ContextPart, number>;
  compactions: number;
  /** How many of the first messages stay the same until the next compaction. */
  stable_messages: number;
  /** The fate of every message of the input. */
  messages: Stretch[];
  facts: Fact[];
  /** The facts that had no room. */
  overflow: Fact[];
  memories: Remembered[];
  memories_left_out: Remembered[];
  past_quotes: PastQuote[];
  quotes: Quote[];
  summaries: Summary[];
  repairs: { handle: string; how: string }[];
  thinking: { removed: number; needs_drop_block: boolean };
}

export type ContextPart =
  | "system"
  | "tools"
  | "state"
  | "pinned"
  | "facts"
  | "summary"
  | "index"
  | "recent"
  | "memories"
  | "recall"
  | "newest"
  | "framing";

/** Neighbouring messages with one fate. */
export interface Stretch {
  handle: string;
  fate: "kept" | "pinned" | "shortened" | "masked" | "summarised" | "left_out";
  why: string;
  original_tokens: number;
  tokens: number;
}

export interface Fact {
  kind: string;
  handle: string;
  text: string;
}

export interface Quote {
  handle: string;
  /** Its place in the message's text, in UTF-8 bytes. */
  bytes: { start: number; end: number };
  text: string;
  score: number;
  why: string;
}

/** A quote from another conversation. */
export interface PastQuote extends Quote {
  conversation: string;
}

export interface Remembered {
  id: string;
  text: string;
  said: string | null;
  why: string;
}

export interface Summary {
  /** The handle of what it summarises. */
  source: string;
  source_tokens: number;
  tokens: number;
  prompt: string;
  /** Why the extractive summary stands in for a model's. */
  degraded: string | null;
  introduced_errors: { claim: string; unsupported: string }[];
  points: string[];
}
