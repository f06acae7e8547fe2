"use strict";

class CtxmemError extends Error {
  name = "CtxmemError";
}

class InputError extends CtxmemError {
  name = "InputError";
}

class SettingError extends CtxmemError {
  name = "SettingError";
}

class BudgetError extends CtxmemError {
  name = "BudgetError";
  budget = 0;
  needed = 0;
}

class NotFoundError extends CtxmemError {
  name = "NotFoundError";
}

class StoreError extends CtxmemError {
  name = "StoreError";
}

class ModelError extends CtxmemError {
  name = "ModelError";
}

/** @type {Record<string, typeof CtxmemError>} */
const KINDS = {
  input: InputError,
  setting: SettingError,
  budget: BudgetError,
  not_found: NotFoundError,
  store: StoreError,
  model: ModelError,
};

/**
 * Throws an error of the native module's as one of the classes above.
 * @param {any} error
 * @returns {never}
 */
function rethrow(error) {
  if (error instanceof CtxmemError) throw error;
  if (!error.message.startsWith('{"kind":')) throw new CtxmemError(error.message, { cause: error });
  const { kind, message, ...numbers } = JSON.parse(error.message);
  throw Object.assign(new KINDS[kind](message), numbers);
}

/**
 * Makes a blocking call to the native module.
 * @template T
 * @param {() => T} call
 */
function checked(call) {
  try {
    return call();
  } catch (error) {
    rethrow(error);
  }
}

module.exports = {
  BudgetError,
  CtxmemError,
  InputError,
  ModelError,
  NotFoundError,
  SettingError,
  StoreError,
  checked,
  rethrow,
};
