"use strict";

const { CtxmemError, SettingError, checked, rethrow } = require("./errors.js");
const native = require("./native.js");
const { checkOptions, checkText, toBytes, toContext, toJson, toSettings } = require("./values.js");

/** @import { AsyncSettings, FitOptions, Input } from "../types/index.js" */

class Fitter {
  #native;
  #summariser;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;

  /** @param {AsyncSettings} settings */
  constructor(settings = {}) {
    this.#native = checked(() => new native.Fitter(...toSettings(settings)));
    this.#summariser = settings.summariser;
  }

  get length() {
    return this.#now(() => this.#native.count());
  }

  /** @param {object} message */
  push(message) {
    this.extend([message]);
  }

  /** @param {readonly object[]} messages */
  extend(messages) {
    this.#now(() => this.#native.extend(toJson(messages, "the messages")));
  }

  /** @param {readonly object[]} messages */
  async extendAsync(messages) {
    const json = toJson(messages, "the messages");
    await this.#inTurn(() => this.#native.extend(json));
  }

  /** @param {Input} input */
  update(input) {
    this.#now(() => this.#native.update(toBytes(input)));
  }

  /** @param {Input} input */
  async updateAsync(input) {
    const bytes = toBytes(input);
    await this.#inTurn(() => this.#native.updateAsync(bytes));
  }

  /** @param {string} state */
  setState(state) {
    this.#now(() => this.#native.setState(checkText(state, "state")));
  }

  /** @param {{ query?: string }} options */
  fit(options = {}) {
    if (typeof this.#summariser === "function") {
      throw new SettingError("a summariser function needs `fitAsync`");
    }
    return toContext(this.#now(() => this.#native.fit(queryOf(options))));
  }

  /** @param {{ query?: string }} options */
  async fitAsync(options = {}) {
    const query = queryOf(options);
    return toContext(await this.#inTurn(() => this.#native.fitAsync(query)));
  }

  /** @param {string} handle */
  expand(handle) {
    return this.#now(() => this.#native.expand(checkText(handle, "handle")));
  }

  /**
   * @param {string} name
   * @param {unknown} input
   */
  runTool(name, input) {
    return this.#now(() => this.#native.runTool(...toCall(name, input)));
  }

  /**
   * @param {string} name
   * @param {unknown} input
   */
  async runToolAsync(name, input) {
    const call = toCall(name, input);
    return this.#inTurn(() => this.#native.runToolAsync(...call));
  }

  close() {
    this.#now(() => this.#native.close());
  }

  /**
   * A blocking call cannot wait for a promised one, which needs this thread in order to end.
   * @template T
   * @param {() => T} call
   */
  #now(call) {
    if (this.#waiting > 0) {
      throw new CtxmemError("the fitter is busy: await its promises first, or use an async method");
    }
    return checked(call);
  }

  /**
   * @template T
   * @param {() => T | Promise<T>} call
   * @returns {Promise<T>}
   */
  async #inTurn(call) {
    this.#waiting++;
    const result = this.#queue.then(call).catch(rethrow);
    // The queue holds neither a result nor a failure.
    this.#queue = Promise.allSettled([result]).then(() => {});
    try {
      return await result;
    } finally {
      this.#waiting--;
    }
  }
}

/** @param {{ query?: string }} options */
function queryOf(options) {
  const { query, ...others } = checkOptions(options);
  const [other] = Object.keys(others);
  if (other) throw new SettingError(`a fit takes only \`query\`: give \`${other}\` to the fitter`);
  return query === undefined || query === null ? undefined : checkText(query, "query");
}

/**
 * @param {string} name
 * @param {unknown} input
 * @returns {[string, string]}
 */
function toCall(name, input) {
  return [checkText(name, "name"), typeof input === "string" ? input : toJson(input, "the call")];
}

/**
 * @param {Input} input
 * @param {AsyncSettings & FitOptions} options
 */
function fit(input, options = {}) {
  const { query, ...settings } = checkOptions(options, SettingError);
  const fitter = new Fitter(settings);
  try {
    fitter.update(input);
    return fitter.fit({ query });
  } finally {
    fitter.close();
  }
}

/**
 * @param {Input} input
 * @param {AsyncSettings & FitOptions} options
 */
async function fitAsync(input, options = {}) {
  const { query, ...settings } = checkOptions(options, SettingError);
  const fitter = new Fitter(settings);
  try {
    await fitter.updateAsync(input);
    return await fitter.fitAsync({ query });
  } finally {
    fitter.close();
  }
}

/**
 * @param {Input} input
 * @param {string} handle
 * @param {Pick<AsyncSettings, "chat" | "format">} options
 */
function expand(input, handle, options = {}) {
  // Nothing is fitted, so any budget will do.
  const fitter = new Fitter({ ...options, budget: 1000 });
  try {
    fitter.update(input);
    return fitter.expand(handle);
  } finally {
    fitter.close();
  }
}

/**
 * @param {string} format
 * @returns {any[]}
 */
function lookupTools(format = "openai") {
  return JSON.parse(checked(() => native.lookupTools(checkText(format, "format"))));
}

module.exports = { Fitter, expand, fit, fitAsync, lookupTools };
