// The types that the middleware's modules share.

import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
} from "@ai-sdk/provider";

export type CallOptions = LanguageModelV3CallOptions;
export type PromptMessage = LanguageModelV3Message;
export type Part = Exclude<PromptMessage["content"], string>[number];
export type ToolOutput = LanguageModelV3ToolResultOutput;

/** A file in a message or a tool's output, in the form of AI SDK 6 or 7. */
export interface File {
  type: string;
  mediaType?: string;
  url?: string;
  data?:
    | string
    | Uint8Array
    | URL
    | { type: string; data?: string | Uint8Array; url?: URL; text?: string };
}

/** An Anthropic content block. */
export interface Block {
  type: string;
  /** The index of its `Origin`. A block that ctxmem added has none. */
  origin?: number;
  [field: string]: any;
}

/** Where a block came from. */
export interface Origin {
  message: PromptMessage;
  part: Part;
  block: Block;
}

export interface RequestMessage {
  role: string;
  content: string | Block[];
}

/** An Anthropic request body. */
export interface Request {
  anthropic_version: string;
  model: string;
  system?: string | Block[];
  messages: RequestMessage[];
  tools?: object[];
  thinking?: { type: string; block_binding?: object };
}
