// A Chat Completions endpoint whose replies a test writes piece by piece, so no test depends on time.

/** @import { ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { eventually } from "./waiting.js";

const USAGE = { prompt_tokens: 321, completion_tokens: 7, total_tokens: 328 };

/** How the system prompt of a call to learn starts, in each of its languages. */
const LEARNING = /^(You keep the long-term memory|你负责维护一位用户的长期记忆)/;

class Call {
  #response;

  /**
   * @param {any} request
   * @param {ServerResponse} response
   */
  constructor(request, response) {
    this.request = request;
    this.#response = response;
    /** Settles when the reply has ended or the caller has hung up. */
    this.closed = once(response, "close");
  }

  /** @param {string} content */
  write(content) {
    this.#event({ delta: { content }, finish_reason: null });
  }

  /**
   * @param {string} content The rest of the reply.
   * @param {object} [usage]
   */
  finish(content, usage = USAGE) {
    if (!this.request.stream) {
      const choice = { index: 0, message: { role: "assistant", content }, finish_reason: "stop" };
      this.#json(200, { object: "chat.completion", choices: [choice], usage });
      return;
    }
    this.write(content);
    this.#event({ delta: {}, finish_reason: "stop" });
    this.#response.end("data: [DONE]\n\n");
  }

  /**
   * Ends a streamed reply with a call of a tool.
   * @param {string} name
   * @param {object} input
   */
  callTool(name, input) {
    const call = { index: 0, id: "call_1", function: { name, arguments: JSON.stringify(input) } };
    this.#event({ delta: { tool_calls: [call] }, finish_reason: "tool_calls" });
    this.#response.end("data: [DONE]\n\n");
  }

  /** @param {object[]} decisions The answer to a call to learn. */
  decide(decisions) {
    this.finish(JSON.stringify({ decisions }));
  }

  /** @param {string} message */
  fail(message) {
    this.#json(500, { error: { message, type: "server_error" } });
  }

  /**
   * @param {number} status
   * @param {object} body
   */
  #json(status, body) {
    this.#response.writeHead(status, { "content-type": "application/json" });
    this.#response.end(JSON.stringify(body));
  }

  /** @param {object} choice */
  #event(choice) {
    if (!this.#response.headersSent) this.#response.setHeader("content-type", "text/event-stream");
    this.#response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  }
}

export async function startMockModel() {
  /** @type {Call[]} */
  const calls = [];
  /** @type {{ text: string, queue: Call[] } | null} */
  let held = null;
  const server = createServer(async (request, response) => {
    const call = new Call(await json(request), response);
    const [system, asked] = call.request.messages;
    if (!LEARNING.test(system.content)) calls.push(call);
    else if (held && asked.content.includes(held.text)) {
      held.queue.push(call);
      held = null;
    } else call.decide([]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  /** @param {Call[]} queue */
  const next = async (queue) => {
    await eventually(() => queue.length > 0, true);
    return /** @type {Call} */ (queue.shift());
  };
  return {
    url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`,
    nextCall: () => next(calls),
    /**
     * The next call to learn from `text`. All other calls to learn find nothing.
     * @param {string} text
     */
    learningFrom(text) {
      held = { text, queue: [] };
      return next(held.queue);
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
