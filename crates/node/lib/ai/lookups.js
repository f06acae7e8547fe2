// The lookup tools as AI SDK tools.

"use strict";

const { randomBytes } = require("node:crypto");
const { InputError } = require("../errors.js");
const { lookupTools } = require("../fitter.js");

/** @import { LanguageModelV3Content, LanguageModelV3StreamPart } from "@ai-sdk/provider" */
/** @import { Fitters } from "./fitters.js" */
/** @import { Request } from "./shapes.js" */

/** How long a call that is never run, as after an abort, holds on to its conversation. */
const PENDING_MS = 10 * 60 * 1000;

/**
 * A tool is not told which prompt its call answers. So the middleware notes the request behind each
 * call as the reply passes, and the tool finds it by the call's id.
 */
class Lookups {
  /** @type {Map<string, { request: Request, timer: NodeJS.Timeout }>} */
  #pending = new Map();

  /** @param {InstanceType<typeof Fitters>} fitters */
  constructor(fitters) {
    const tools = lookupTools("anthropic").map(({ name, description, input_schema }) => {
      /** @type {(input: object, call: { toolCallId: string }) => Promise<string>} */
      const execute = async (input, { toolCallId }) =>
        fitters.use(this.#take(toolCallId), (fitter) => fitter.runToolAsync(name, input));
      return [name, { description, inputSchema: standardSchema(input_schema), execute }];
    });
    this.tools = Object.fromEntries(tools);
  }

  /**
   * A function that each part of the reply to `request` must pass through.
   * @param {Request} request
   */
  watch(request) {
    /** @type {Map<string, string>} */
    const ids = new Map();
    /**
     * @template {LanguageModelV3Content | LanguageModelV3StreamPart} T
     * @param {T} part
     * @returns {T}
     */
    return (part) => {
      const field = "toolCallId" in part ? "toolCallId" : "id";
      const id = Object(part)[field];
      const opens = part.type === "tool-input-start" || part.type === "tool-call";
      if (opens && Object.hasOwn(this.tools, part.toolName) && !ids.has(id)) {
        ids.set(id, this.#note(id, request));
      }
      if (!part.type.startsWith("tool-") || !ids.has(id)) return part;
      const noted = { ...part, [field]: ids.get(id) };
      if (part.type === "tool-call") ids.delete(id);
      return noted;
    };
  }

  /**
   * Some servers number their calls from 0 in every reply. An id that is in use is replaced, or
   * one conversation could read another.
   * @param {string} given
   * @param {Request} request
   */
  #note(given, request) {
    const id = this.#pending.has(given) ? `call_${randomBytes(12).toString("hex")}` : given;
    const timer = setTimeout(() => this.#pending.delete(id), PENDING_MS).unref();
    this.#pending.set(id, { request, timer });
    return id;
  }

  /** @param {string} id */
  #take(id) {
    const call = this.#pending.get(id);
    if (!call) {
      throw new InputError("the lookup tools need a model that is wrapped in their own middleware");
    }
    clearTimeout(call.timer);
    this.#pending.delete(id);
    return call.request;
  }
}

/**
 * A Standard Schema, which the AI SDK takes without our importing it. ctxmem checks the arguments
 * itself, and tells the model what is wrong with them.
 * @param {object} schema
 */
function standardSchema(schema) {
  const jsonSchema = () => structuredClone(schema);
  return {
    "~standard": {
      version: 1,
      vendor: "ctxmem",
      validate: (/** @type {unknown} */ value) => ({ value }),
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  };
}

module.exports = { Lookups };
