// Loads the module that src/ builds.

"use strict";

const { CtxmemError } = require("./errors.js");

const platform = `${process.platform}-${process.arch}`;
try {
  module.exports = require(`../ctxmem.${platform}.node`);
} catch (cause) {
  const remedy = "install the package that was built for this platform, or build it here";
  throw new CtxmemError(`cannot load ctxmem's native module for ${platform}: ${remedy}`, { cause });
}
