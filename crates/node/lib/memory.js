"use strict";

const { InputError, SettingError, checked, rethrow } = require("./errors.js");
const native = require("./native.js");
const { checkOptions, toContext, toJson, toSettings } = require("./values.js");

/** @import { MemorySettings } from "../types/index.js" */

class Memory {
  #native;
  // eslint-disable-next-line no-unused-private-class-members -- The native side holds it weakly.
  #summariser;
  /** @type {Set<Promise<unknown>>} */
  #running = new Set();

  /** @param {MemorySettings} settings */
  constructor(settings = {}) {
    checkUser(checkOptions(settings, SettingError), SettingError);
    this.#native = checked(() => new native.Memory(...toSettings(settings)));
    this.#summariser = settings.summariser;
  }

  /** @param {string | object} messages */
  add(messages, options = {}) {
    return this.#call("add", options, { messages });
  }

  /** @param {string} text */
  remember(text, options = {}) {
    return this.#call("remember", options, { text });
  }

  /** @param {string} query */
  search(query, options = {}) {
    return this.#call("search", options, { query });
  }

  list(options = {}) {
    return this.#call("list", options);
  }

  /** @param {number} id */
  get(id, options = {}) {
    return this.#call("get", options, { id });
  }

  /** @param {number} id */
  update(id, options = {}) {
    return this.#call("update", options, { id });
  }

  /** @param {string} query */
  recall(query, options = {}) {
    return this.#call("recall", options, { query });
  }

  /** @param {string} conversation */
  async context(conversation, options = {}) {
    const json = toArguments(options, { conversation });
    return toContext(await this.#track(this.#native.context(json)));
  }

  /** @param {number} id */
  forget(id, options = {}) {
    return this.#call("forget", options, { id });
  }

  /** @param {string} conversation */
  deleteConversation(conversation, options = {}) {
    return this.#call("delete_conversation", options, { conversation });
  }

  /** @param {string} user */
  deleteUser(user) {
    return this.#call("delete_user", {}, { user });
  }

  users() {
    return this.#call("users", {});
  }

  async close() {
    await Promise.allSettled(this.#running);
    await this.#native.close();
  }

  /**
   * @param {string} method
   * @param {object} options
   * @param {object} [more]
   */
  async #call(method, options, more) {
    return JSON.parse(await this.#track(this.#native.call(method, toArguments(options, more))));
  }

  /**
   * @template T
   * @param {Promise<T>} call
   */
  #track(call) {
    this.#running.add(call);
    return call.catch(rethrow).finally(() => this.#running.delete(call));
  }
}

/**
 * @param {object} options
 * @param {object} [more]
 */
function toArguments(options, more) {
  checkUser(checkOptions(options), InputError);
  return toJson({ ...options, ...more }, "the arguments");
}

/**
 * `{ user: session.id }` with no id must not fall back to a user whom others share.
 * @param {object} options
 * @param {typeof InputError} Refusal
 */
function checkUser(options, Refusal) {
  if ("user" in options && typeof options.user !== "string") {
    throw new Refusal("`user` must be a string: leave it out to mean the default user");
  }
}

module.exports = { Memory };
