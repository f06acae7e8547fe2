// The fitters of the conversations that pass through one middleware.

"use strict";

const { createHash } = require("node:crypto");
const { Fitter } = require("../fitter.js");

/** @import { AsyncSettings } from "../../types/index.js" */
/** @import { Request } from "./shapes.js" */
/** @typedef {InstanceType<typeof Fitter>} Held */

/**
 * A call names no conversation, so a fitter is found by the history that it last saw. That only
 * saves work: a fitter is always given the whole request, and serves one call at a time.
 */
class Fitters {
  #settings;
  #capacity;
  /**
   * By the hash of their history, the least recently used first.
   * @type {Map<string, Held>}
   */
  #idle = new Map();

  /**
   * @param {AsyncSettings} settings
   * @param {number} capacity
   */
  constructor(settings, capacity) {
    this.#settings = settings;
    this.#capacity = capacity;
  }

  /**
   * Runs `work` on a fitter that holds `request`.
   * @template T
   * @param {Request} request
   * @param {(fitter: Held) => T | Promise<T>} work
   * @returns {Promise<T>}
   */
  async use(request, work) {
    const hashes = prefixHashes(request);
    const known = hashes.findLast((hash) => this.#idle.has(hash)) ?? "";
    const fitter = this.#idle.get(known) ?? new Fitter(this.#settings);
    this.#idle.delete(known);

    try {
      await fitter.updateAsync(request);
      return await work(fitter);
    } finally {
      this.#release(hashes[hashes.length - 1], fitter);
    }
  }

  /**
   * @param {string} hash
   * @param {Held} fitter
   */
  #release(hash, fitter) {
    this.#idle.get(hash)?.close();
    this.#idle.set(hash, fitter);
    for (const [key, oldest] of this.#idle) {
      if (this.#idle.size <= this.#capacity) break;
      oldest.close();
      this.#idle.delete(key);
    }
  }
}

/** @param {Request} request */
function prefixHashes({ model, system, messages }) {
  const hash = createHash("sha256");
  return [{ model, system }, ...messages].map((item) =>
    hash.update(JSON.stringify(item)).copy().digest("base64"),
  );
}

module.exports = { Fitters };
