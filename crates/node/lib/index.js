// CommonJS, in the form that `import` can take names from, so that both get the same classes.

"use strict";

const {
  BudgetError,
  CtxmemError,
  InputError,
  ModelError,
  NotFoundError,
  SettingError,
  StoreError,
} = require("./errors.js");
const { Fitter, expand, fit, fitAsync, lookupTools } = require("./fitter.js");
const { Memory } = require("./memory.js");

module.exports = {
  BudgetError,
  CtxmemError,
  Fitter,
  InputError,
  Memory,
  ModelError,
  NotFoundError,
  SettingError,
  StoreError,
  expand,
  fit,
  fitAsync,
  lookupTools,
};
