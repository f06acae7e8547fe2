// JavaScript values as the JSON text that the native module takes, and back.

"use strict";

const { types } = require("node:util");
const { InputError, SettingError } = require("./errors.js");

/** @import { AsyncSettings, Context, Summariser } from "../types/index.js" */
/** @import { Callback, Fitted } from "./native.js" */

/**
 * What `value` is, if JSON would lose or mangle it.
 * @param {unknown} value
 */
function unsupported(value) {
  if (typeof value === "bigint") return "a BigInt: give a number or a string";
  if (typeof value === "number" && !Number.isFinite(value)) return `${value}: give a finite number`;
  if (typeof value !== "object" || value === null) return undefined;
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value) || value instanceof Blob) {
    return "binary data: give it as base64 or a data URL";
  }
  if (types.isMap(value) || types.isSet(value)) return "a Map or Set: give an object or an array";
  if (types.isPromise(value)) return "a promise: await it";
  if (types.isDate(value) && Number.isNaN(value.getTime())) return "an invalid date";
  return undefined;
}

/**
 * @param {unknown} value
 * @param {string} what
 * @param {typeof InputError} [Refusal]
 */
function toJson(value, what, Refusal = InputError) {
  /** @type {(this: any, key: string, item: unknown) => unknown} */
  function check(key, item) {
    // `item` has been through `toJSON`, which disguises a Buffer.
    const fault = unsupported(this[key]);
    if (fault) throw new TypeError(`${key ? `\`${key}\`` : "it"} is ${fault}`);
    // The reader of messages mends lone surrogates itself, and says so.
    return typeof item === "string" && what !== "the messages" ? item.toWellFormed() : item;
  }
  try {
    return JSON.stringify(value, check) ?? "null";
  } catch (cause) {
    throw new Refusal(`cannot read ${what}: ${Object(cause).message}`, { cause });
  }
}

/**
 * A whole conversation. Bytes and text are the content of a file.
 * @param {unknown} input
 */
function toBytes(input) {
  if (types.isUint8Array(input)) return Buffer.from(input);
  return Buffer.from(typeof input === "string" ? input : toJson(input, "the messages"));
}

/**
 * @template T
 * @param {T} options
 * @param {typeof InputError} [Refusal]
 */
function checkOptions(options, Refusal = InputError) {
  if (typeof options === "object" && options !== null && !Array.isArray(options)) return options;
  throw new Refusal(`the options must be an object, not ${kindOf(options)}`);
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function checkText(value, name) {
  if (typeof value === "string") return value;
  throw new InputError(`\`${name}\` must be a string, not ${kindOf(value)}`);
}

/** @param {unknown} value */
function kindOf(value) {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/**
 * The arguments of a native constructor. Whoever calls it must hold on to the summariser.
 * @param {AsyncSettings} settings
 * @returns {[string, Callback | undefined]}
 */
function toSettings(settings) {
  const { summariser } = checkOptions(settings, SettingError);
  const isOwn = typeof summariser === "function";
  const fields = Object.entries(isOwn ? { ...settings, summariser: undefined } : settings).map(
    ([name, value]) => {
      if (typeof value === "function") throw new SettingError(`\`${name}\` cannot be a function`);
      return [name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value];
    },
  );
  const json = toJson(Object.fromEntries(fields), "the settings", SettingError);
  return [json, isOwn ? toCallback(new WeakRef(summariser)) : undefined];
}

/**
 * The reference is weak, or a summariser that refers to its own fitter would keep both for ever.
 * @param {WeakRef<Summariser>} summariser
 * @returns {Callback}
 */
function toCallback(summariser) {
  return async (prompt) => {
    const reply = await summariser.deref()?.(prompt);
    if (typeof reply === "string") return reply;
    throw new TypeError(`the summariser must give a string, not ${kindOf(reply)}`);
  };
}

/**
 * @param {Fitted} fitted
 * @returns {Context<any>}
 */
function toContext({ messages, request, receipt, report, notes }) {
  const list = JSON.parse(messages);
  return {
    messages: list,
    request: request ? JSON.parse(request) : list,
    receipt: JSON.parse(receipt),
    report,
    notes,
  };
}

module.exports = { checkOptions, checkText, toBytes, toContext, toJson, toSettings };
