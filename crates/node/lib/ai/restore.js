// A fitted request as an AI SDK call again, made of the original parts wherever they are unchanged.

"use strict";

const { isError } = require("./blocks.js");

/** @import { Block, CallOptions, Origin, Part, PromptMessage, Request } from "./shapes.js" */

/**
 * @param {CallOptions} call
 * @param {Request} fitted
 * @param {Origin[]} origins
 * @returns {CallOptions}
 */
function restore(call, fitted, origins) {
  /** @type {{ role: string, blocks: Block[] }[]} */
  const runs = blocksOf(fitted.system).map((block) => ({ role: "system", blocks: [block] }));
  for (const message of fitted.messages) {
    const start = runs.length;
    for (const block of blocksOf(message.content)) {
      const isTools = block.type === "tool_result" || originOf(block)?.message.role === "tool";
      const role = isTools ? "tool" : message.role;
      const last = runs.at(-1);
      if (last?.role === role && (isTools || runs.length > start)) last.blocks.push(block);
      else runs.push({ role, blocks: [block] });
    }
  }
  /** @type {Map<string, string>} */
  const toolNames = new Map();
  const prompt = runs.map(({ role, blocks }) => toMessage(role, blocks));
  if (!fitted.thinking?.block_binding) return { ...call, prompt };

  const { anthropic } = call.providerOptions ?? {};
  const blockBinding = { prefixMismatchBehavior: "drop_block" };
  const thinking = { ...Object(anthropic?.thinking), type: "adaptive", blockBinding };
  const providerOptions = { ...call.providerOptions, anthropic: { ...anthropic, thinking } };
  return { ...call, prompt, providerOptions };

  /** @param {Block} block */
  function originOf(block) {
    return block.origin === undefined ? undefined : origins[block.origin];
  }

  /**
   * @param {string} role
   * @param {Block[]} blocks
   * @returns {PromptMessage}
   */
  function toMessage(role, blocks) {
    if (role === "tool") blocks.sort((a, b) => (a.origin ?? 0) - (b.origin ?? 0));
    for (const block of blocks) if (block.type === "tool_use") toolNames.set(block.id, block.name);

    const source = blocks.map(originOf).findLast(Boolean)?.message;
    if (source?.role === "system" && role === "system") return source;
    let content = blocks.map((block) => {
      const origin = originOf(block);
      return origin ? toPart(block, origin) : addedPart(block, toolNames);
    });
    const isSame = content.every((part, index) => part === source?.content[index]);
    if (isSame && source?.content.length === content.length) return source;
    if (role === "assistant") content = content.map(withoutItemId);
    return /** @type {PromptMessage} */ ({ ...source, role, content });
  }
}

/**
 * @param {string | Block[] | undefined} content
 * @returns {Block[]}
 */
function blocksOf(content = []) {
  if (typeof content !== "string") return content;
  return content ? [{ type: "text", text: content }] : [];
}

/** @param {string | Block[] | undefined} content */
function textOf(content) {
  const texts = blocksOf(content).map((block) => block.text ?? `[${block.type}]`);
  return texts.join("\n");
}

/**
 * The original part, with whatever ctxmem has shortened in its block.
 * @param {Block} block
 * @param {Origin} origin
 * @returns {Part}
 */
function toPart(block, { part, block: sent }) {
  if (part.type === "text" && differ(block.text, sent.text)) return { ...part, text: block.text };
  if (part.type === "tool-call" && differ(block.input, sent.input)) {
    return { ...part, input: block.input };
  }
  if (part.type === "tool-result" && differ(block.content, sent.content)) {
    const type = isError(part.output) ? "error-text" : "text";
    return { ...part, output: { ...part.output, type, value: textOf(block.content) } };
  }
  return part;
}

/**
 * A lone surrogate comes back as U+FFFD, which is no edit.
 * @param {unknown} fitted
 * @param {unknown} sent
 */
function differ(fitted, sent) {
  /** @type {(key: string, value: unknown) => unknown} */
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  return JSON.stringify(fitted) !== JSON.stringify(sent, wellFormed);
}

/**
 * A frame of ctxmem's, or its placeholder for a missing result.
 * @param {Block} block
 * @param {Map<string, string>} toolNames
 * @returns {Part}
 */
function addedPart(block, toolNames) {
  if (block.type !== "tool_result") return { type: "text", text: textOf([block]) };
  return {
    type: "tool-result",
    toolCallId: block.tool_use_id,
    toolName: toolNames.get(block.tool_use_id) ?? "",
    output: { type: "text", value: textOf(block.content) },
  };
}

/**
 * OpenAI's provider sends a part with an `itemId` as a reference to the stored item, which would
 * undo the shortening.
 * @param {Part} part
 * @returns {Part}
 */
function withoutItemId(part) {
  const isEditable = part.type === "text" || (part.type === "tool-call" && !part.providerExecuted);
  if (!isEditable || !part.providerOptions) return part;
  const providerOptions = structuredClone(part.providerOptions);
  for (const options of Object.values(providerOptions)) delete options.itemId;
  return { ...part, providerOptions };
}

module.exports = { restore };
