// The parts of an AI SDK prompt as Anthropic content blocks, which is the dialect nearest to them.
// ctxmem reads and counts these blocks. What a provider gets is always the original part.

"use strict";

/** @import { Block, File, Part, ToolOutput } from "./shapes.js" */

/** ctxmem keeps thinking with a signature of this form with its message, as other models need. */
const NOT_CLAUDES = "00000000-0000-0000-0000-000000000000";

/**
 * The block for a part. A tool result is taken for that of a tool which the provider runs.
 * @param {Part} part
 * @returns {Block}
 */
function toBlock(part) {
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text };
    case "reasoning":
      return reasoning(part);
    case "file":
      return file(part);
    case "tool-call":
      return {
        type: part.providerExecuted ? "server_tool_use" : "tool_use",
        id: part.toolCallId,
        name: part.toolName,
        // As a provider would send it.
        input: JSON.parse(JSON.stringify(part.input) ?? "{}"),
      };
    case "tool-result":
      return { ...toResult(part), type: "server_tool_result" };
    default:
      return other(part);
  }
}

/**
 * The block for the result of a tool that the app runs.
 * @param {Extract<Part, { type: "tool-result" }>} part
 * @returns {Block}
 */
function toResult({ toolCallId, output }) {
  return {
    type: "tool_result",
    tool_use_id: toolCallId,
    content: resultContent(output),
    is_error: isError(output),
  };
}

/** @param {ToolOutput} output */
function isError(output) {
  return ["error-text", "error-json", "execution-denied"].includes(output.type);
}

/**
 * @param {ToolOutput} output
 * @returns {string | Block[]}
 */
function resultContent(output) {
  switch (output.type) {
    case "text":
    case "error-text":
      return output.value;
    case "execution-denied":
      return output.reason ?? "The user denied this call.";
    case "content":
      return output.value.map((item) => {
        if (item.type === "text") return { type: "text", text: item.text };
        return /^(file|image|media)/.test(item.type) ? file(item) : other(item);
      });
    default:
      return JSON.stringify(output.value) ?? "null";
  }
}

/**
 * @param {Extract<Part, { type: "reasoning" }>} part
 * @returns {Block}
 */
function reasoning({ text, providerOptions = {} }) {
  const fields = Object.assign({}, ...Object.values(providerOptions));
  if (fields.redactedData) return { type: "redacted_thinking", data: fields.redactedData };
  if (fields.reasoningEncryptedContent) {
    return { type: "reasoning", text, encrypted_content: fields.reasoningEncryptedContent };
  }
  return { type: "thinking", thinking: text, signature: fields.signature || NOT_CLAUDES };
}

/**
 * @param {File} part
 * @returns {Block}
 */
function file({ type, mediaType = "", data, url }) {
  // AI SDK 7 wraps the data in an object that says what it is.
  const isTagged = typeof data === "object" && "type" in data;
  if (isTagged && data.type === "text") return textFile(data.text ?? "");
  const bytes = isTagged ? data.data : data;
  const kind = type.startsWith("image") || mediaType.startsWith("image") ? "image" : "document";
  if (bytes === undefined || bytes instanceof URL) {
    const address = bytes ?? url ?? (isTagged ? data.url : undefined) ?? "uploaded";
    return { type: kind, source: { type: "url", url: String(address) } };
  }
  const buffer = typeof bytes === "string" ? Buffer.from(bytes, "base64") : Buffer.from(bytes);
  if (mediaType.startsWith("text")) return textFile(buffer.toString());
  return {
    type: mediaType.startsWith("audio") ? "input_audio" : kind,
    source: { type: "base64", media_type: mediaType, data: buffer.toString("base64") },
  };
}

/** @param {string} text */
function textFile(text) {
  return { type: "document", source: { type: "text", text } };
}

/**
 * A part of any other kind is counted as its JSON.
 * @param {{ type: string }} part
 * @returns {Block}
 */
function other(part) {
  return "data" in part ? file(/** @type {File} */ (part)) : JSON.parse(JSON.stringify(part));
}

module.exports = { isError, toBlock, toResult };
