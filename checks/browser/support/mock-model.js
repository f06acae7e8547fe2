// A Chat Completions endpoint whose replies a test writes piece by piece, so no test depends on time.

/** @import { ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { eventually } from "./waiting.js";

const USAGE = { prompt_tokens: 321, completion_tokens: 7, total_tokens: 328 };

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

  /** @param {string} content The rest of the reply. */
  finish(content) {
    if (!this.request.stream) {
      const choice = { index: 0, message: { role: "assistant", content }, finish_reason: "stop" };
      this.#json(200, { object: "chat.completion", choices: [choice], usage: USAGE });
      return;
    }
    this.write(content);
    this.#event({ delta: {}, finish_reason: "stop" });
    this.#response.end("data: [DONE]\n\n");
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
  const server = createServer(async (request, response) => {
    calls.push(new Call(await json(request), response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`,
    async nextCall() {
      await eventually(() => calls.length > 0, true);
      return /** @type {Call} */ (calls.shift());
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
