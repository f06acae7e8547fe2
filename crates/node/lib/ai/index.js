// Middleware for the Vercel AI SDK.

"use strict";

const { SettingError } = require("../errors.js");
const { Fitter } = require("../fitter.js");
const { Fitters } = require("./fitters.js");
const { Lookups } = require("./lookups.js");
const { toRequest } = require("./request.js");
const { restore } = require("./restore.js");

/** @import { LanguageModelV3 } from "@ai-sdk/provider" */
/** @import { CtxmemMiddleware, MiddlewareOptions } from "../../types/ai.js" */
/** @import { CallOptions, Request } from "./shapes.js" */

/**
 * @param {MiddlewareOptions} options
 * @returns {CtxmemMiddleware}
 */
function ctxmemMiddleware({ onFit, maxConversations = 64, ...settings } = {}) {
  if (!Number.isInteger(maxConversations) || maxConversations < 0) {
    throw new SettingError(`maxConversations must be a whole number, not ${maxConversations}`);
  }
  // A wrong setting fails here, and not in the first call.
  new Fitter(settings).close();
  const fitters = new Fitters({ handles: "auto", ...settings }, maxConversations);
  const lookups = new Lookups(fitters);

  /**
   * @param {CallOptions} call
   * @param {LanguageModelV3} model
   */
  async function prepare(call, model) {
    const { request, origins } = toRequest(call, settings.model ?? model.modelId);
    const context = await fitters.use(request, (fitter) => fitter.fitAsync());
    call.abortSignal?.throwIfAborted();
    await onFit?.({ receipt: context.receipt, notes: context.notes });
    const fitted = restore(call, /** @type {Request} */ (context.request), origins);
    return { fitted, watch: lookups.watch(request) };
  }

  return {
    specificationVersion: "v3",
    tools: lookups.tools,

    async wrapGenerate({ params, model }) {
      const { fitted, watch } = await prepare(params, model);
      const result = await model.doGenerate(fitted);
      return { ...result, content: result.content.map(watch) };
    },

    async wrapStream({ params, model }) {
      const { fitted, watch } = await prepare(params, model);
      const result = await model.doStream(fitted);
      const watched = new TransformStream({ transform: (part, out) => out.enqueue(watch(part)) });
      return { ...result, stream: result.stream.pipeThrough(watched) };
    },
  };
}

module.exports = { ctxmemMiddleware };
