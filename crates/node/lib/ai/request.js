// An AI SDK call as an Anthropic request, in which each block names the part that it came from.

"use strict";

const { toBlock, toResult } = require("./blocks.js");

/** @import { Block, CallOptions, Origin, Part, PromptMessage, Request } from "./shapes.js" */

/**
 * @param {CallOptions} call
 * @param {string} model
 * @returns {{ request: Request, origins: Origin[] }}
 */
function toRequest(call, model) {
  /** @type {Origin[]} */
  const origins = [];
  /** @type {Block[]} */
  const system = [];
  /** @type {{ role: string, content: Block[] }[]} */
  const messages = [];
  /** @type {Block[] | undefined} */
  let reply;

  for (const message of call.prompt) {
    /** @type {(part: Part, block: Block) => Block} */
    const marked = (part, block) => ({
      ...block,
      origin: origins.push({ message, part, block }) - 1,
    });
    if (message.role === "tool") {
      const results = [];
      for (const part of message.content) {
        // An approval or refusal of a call that the provider runs stays or goes with that call.
        if (part.type === "tool-result" && !isHosted(reply, part.toolCallId)) {
          results.push(marked(part, toResult(part)));
        } else {
          reply?.push(marked(part, toBlock(part)));
        }
      }
      if (results.length > 0) messages.push({ role: "user", content: results });
      continue;
    }
    const content = partsOf(message).map((part) => marked(part, toBlock(part)));
    if (message.role === "system" && messages.length === 0) {
      system.push(...content);
    } else {
      const { pinned, timestamp } = message.providerOptions?.ctxmem ?? {};
      messages.push({ role: message.role, content, ...{ pinned, timestamp } });
    }
    if (message.role === "assistant") reply = content;
  }

  const request = {
    // This field settles the dialect.
    anthropic_version: "2023-06-01",
    model,
    system: system.length > 0 ? system : undefined,
    tools: definitions(call),
    thinking: thinking(call),
    messages,
  };
  return { request, origins };
}

/**
 * @param {PromptMessage} message
 * @returns {Part[]}
 */
function partsOf({ content }) {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/**
 * @param {Block[] | undefined} reply
 * @param {string} id
 */
function isHosted(reply, id) {
  return reply?.some((block) => block.type === "server_tool_use" && block.id === id);
}

/**
 * The tools, and the schema of a structured reply, which takes room as a tool does.
 * @param {CallOptions} call
 */
function definitions({ tools = [], responseFormat }) {
  /** @type {object[]} */
  const all = tools.map((tool) => {
    if (tool.type !== "function") return { ...tool.args, type: tool.id, name: tool.name };
    const { name, description, inputSchema, inputExamples } = tool;
    return { name, description, input_schema: inputSchema, input_examples: inputExamples };
  });
  if (responseFormat?.type === "json" && responseFormat.schema) {
    const { name = "response", description, schema } = responseFormat;
    all.push({ name, description, input_schema: schema });
  }
  return all.length > 0 ? JSON.parse(JSON.stringify(all)) : undefined;
}

/**
 * Only Anthropic's own provider can ask for stale thinking to be dropped, and only if thinking is
 * adaptive. Any other call is given as `disabled`, for which ctxmem removes such thinking itself.
 * @param {CallOptions} call
 */
function thinking({ prompt, providerOptions }) {
  const reasoning = prompt.flatMap(partsOf).findLast((part) => part.type === "reasoning");
  const { type } = Object(providerOptions?.anthropic?.thinking);
  if (!reasoning?.providerOptions?.anthropic) return { type: "disabled" };
  return type && { type: type === "adaptive" ? type : "disabled" };
}

module.exports = { toRequest };
