// The shapes of the server's answers, as far as the page reads them.

/**
 * @template Item
 * @typedef {{ items: Item[], offset: number, next_offset: number | null }} Page
 */

/**
 * @typedef {object} Server
 * @property {string} user
 * @property {string[] | null} users Those that the key may name, or null for anyone.
 * @property {number} budget
 * @property {string} strategy
 * @property {string[]} strategies
 * @property {string | null} model Null for the offline model.
 * @property {string | null} upstream
 * @property {boolean} memory
 * @property {number} max_body_bytes
 */

/**
 * @typedef {object} Conversation
 * @property {string} name
 * @property {string} title
 * @property {number} messages
 * @property {number} tokens
 * @property {string} updated
 * @property {number} revision
 * @property {boolean} proxied A client of the proxy writes it.
 */

/** @typedef {{ name: string, arguments: string }} ToolCall */

/**
 * @typedef {object} Message
 * @property {number} index
 * @property {string} role
 * @property {string | null} name
 * @property {string} text
 * @property {string | null} timestamp
 * @property {ToolCall[]} tool_calls
 * @property {Markdown | null} [markdown] Of a reply. The page adds it.
 */

/**
 * @typedef {object} MarkdownElement
 * @property {"a" | "blockquote" | "code" | "del" | "em" | "heading" | "hr" | "li" | "ol" | "p"
 *   | "pre" | "strong" | "table" | "td" | "th" | "tr" | "ul"} tag
 * @property {MarkdownNode[]} children
 * @property {string} [href]
 * @property {number} [start]
 * @property {string} [language]
 * @property {string} [align]
 */

/** @typedef {string | MarkdownElement} MarkdownNode */
/** @typedef {MarkdownNode[]} Markdown */
/** @typedef {{ number: number, title: string, messages: number }} Chat One of an export. */

/** @typedef {Page<Message> & { conversation: Conversation }} History */
/** @typedef {{ conversation: string, handle: string, index: number, text: string }} Passage */
/** @typedef {{ lines?: string, search?: string }} Portion */
/** @typedef {{ text: string, notice: string | null }} Reading */
/** @typedef {{ budget?: number, strategy?: string }} Fitting */

/**
 * @typedef {object} Turn
 * @property {string} reply
 * @property {string | null} finish
 * @property {Decision[] | null} learned With a model, what was decided since the turn before.
 */

/** @typedef {{ kind: string, handle: string, text: string }} Fact */
/** @typedef {{ handle: string, text: string, score: number, why: string }} Quote */
/** @typedef {Quote & { conversation: string }} PastQuote */
/** @typedef {{ id: string, text: string, why: string }} Remembered */

/**
 * @typedef {object} Stretch
 * @property {string} handle
 * @property {string} fate
 * @property {string} why
 * @property {number} original_tokens
 * @property {number} tokens
 */

/**
 * @typedef {object} Summary
 * @property {string} source
 * @property {number} source_tokens
 * @property {number} tokens
 * @property {string} prompt
 * @property {string | null} degraded
 * @property {{ claim: string, unsupported: string }[]} introduced_errors
 * @property {string[]} points
 */

/**
 * @typedef {object} Receipt
 * @property {string} strategy
 * @property {string} tokenizer
 * @property {boolean} estimated
 * @property {number} budget
 * @property {number} tokens
 * @property {number} original_tokens
 * @property {Record<string, number>} parts
 * @property {number} compactions
 * @property {Stretch[]} messages
 * @property {Fact[]} facts
 * @property {Fact[]} overflow
 * @property {Remembered[]} memories
 * @property {Remembered[]} memories_left_out Those that found no room.
 * @property {Quote[]} quotes
 * @property {PastQuote[]} past_quotes From the user's other conversations.
 * @property {Summary[]} summaries
 * @property {{ handle: string, how: string }[]} repairs
 * @property {{ unembedded: number, keyword_only: string | null }} [search]
 */

/**
 * @typedef {object} Figures
 * @property {string} id
 * @property {string} conversation
 * @property {string} created
 * @property {"proxy" | "chat"} source
 * @property {string | null} model
 * @property {number} budget
 * @property {number} tokens
 * @property {number} original_tokens
 */

/**
 * @typedef {Figures & {
 *   receipt: Receipt,
 *   reply: string | null,
 *   usage: Record<string, unknown> | null,
 * }} Account
 */

/**
 * @typedef {object} Request
 * @property {string} id That of its receipt too, if one is stored.
 * @property {string} created
 * @property {"proxy" | "chat" | null} source Null for one from before there was a log.
 * @property {"running" | "answered" | "failed" | "refused" | "cancelled" | "unknown"} outcome
 * @property {number | null} status
 * @property {string | null} code
 * @property {string | null} error
 * @property {string | null} conversation
 * @property {string | null} project
 * @property {string | null} model
 * @property {string | null} question
 * @property {number | null} budget
 * @property {number | null} tokens
 * @property {number | null} original_tokens
 * @property {Savings | null} savings Null for a turn of the chat.
 */

/**
 * @typedef {object} Savings
 * @property {number} requests
 * @property {number} failed
 * @property {number} without_usage
 * @property {number} without_price
 * @property {number} tokens
 * @property {number} baseline_tokens
 * @property {number} saved_tokens
 * @property {number | null} dollars
 * @property {number | null} baseline_dollars
 * @property {number | null} saved_dollars
 */

/**
 * @typedef {object} SavingsReport
 * @property {string} baseline
 * @property {string} summary
 * @property {Savings} total
 * @property {(Savings & { day: string })[]} days
 * @property {(Savings & { project: string | null })[]} projects
 */

/**
 * @typedef {object} Memory
 * @property {number} id
 * @property {string} text
 * @property {string} kind
 * @property {string} scope
 * @property {string | null} speaker
 * @property {Record<string, string | number | boolean>} metadata
 * @property {number} importance
 * @property {boolean} pinned
 * @property {string} said
 * @property {string | null} held_from
 * @property {string | null} held_until Null unless it is superseded.
 * @property {number} uses
 * @property {string | null} expires
 * @property {number | null} superseded_by
 * @property {{ at: string, action: string, why: string, text: string | null }[]} history
 */

/** @typedef {Page<Memory> & { total: number }} Memories Of a search, at most 500 are counted. */
/** @typedef {{ memories: { waiting: number } }} Stats */

/**
 * @typedef {object} Note
 * @property {string} text
 * @property {string} [kind]
 * @property {string} [scope]
 * @property {string} [expires] A span, a date, a time, or `never`.
 * @property {boolean} [pinned]
 * @property {number[]} [replaces]
 */

/**
 * @typedef {object} MemoryRecord
 * @property {Memory} memory
 * @property {Memory[]} predecessors
 * @property {{ conversation: string, message: number, text: string }[]} passages
 */

/**
 * @typedef {object} Decision
 * @property {"add" | "merge" | "supersede" | "ignore" | "forget"} verdict
 * @property {string} candidate
 * @property {string} why
 * @property {Memory | null} memory
 * @property {number[]} replaced The memories that it superseded, or that were forgotten.
 * @property {Memory[]} may_forget Those that the user seems to want forgotten, still there.
 */

/**
 * @typedef {object} Forgotten
 * @property {number[]} memories
 * @property {[conversation: string, index: number][]} messages
 * @property {string[]} common Values that were left, since many other messages have them.
 * @property {Remaining[]} remaining
 * @property {number} more_remaining
 */

/**
 * @typedef {object} Remaining A passage that may still hold what was forgotten.
 * @property {string | null} conversation Null for a memory.
 * @property {string | null} handle Null for a working state or a memory.
 * @property {number | null} memory
 * @property {string} text
 */

/** @typedef {{ conversation?: string | null, handle?: string | null, text?: string }} Erasure */

/**
 * @typedef {object} Arm
 * @property {string} strategy
 * @property {string | null} error
 * @property {Receipt | null} receipt
 * @property {boolean[]} kept One for each fact of the comparison.
 * @property {{ role: string, text: string, tool_calls: ToolCall[] }[]} context
 */

/**
 * @typedef {object} Comparison
 * @property {number} messages
 * @property {number} original_tokens
 * @property {number} budget
 * @property {string[]} notes
 * @property {Fact[]} facts
 * @property {Arm[]} arms
 */

export {};
