// Builds the native module and puts it where lib/native.js looks. npm runs this before it packs.

import { spawnSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const flags = process.env.CTXMEM_CARGO_FLAGS || "--release --package ctxmem-node";
const cargo = spawnSync(
  "cargo",
  ["build", "--locked", "--message-format=json-render-diagnostics", ...flags.trim().split(/\s+/)],
  {
    cwd: fileURLToPath(new URL("../../..", import.meta.url)),
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  },
);
if (cargo.error) {
  fail(`cannot run cargo (${cargo.error.message}): install Rust, or use a built package`);
}
if (cargo.status !== 0) fail("cargo could not build the native module");

const library = cargo.stdout
  .split("\n")
  .filter((line) => line.startsWith("{"))
  .map((line) => JSON.parse(line))
  .filter((event) => event.reason === "compiler-artifact" && event.target.name === "ctxmem_node")
  .flatMap((event) => event.filenames)
  .find((file) => /\.(so|dylib|dll)$/.test(file));
if (!library) fail(`\`cargo build ${flags}\` does not build the library of ctxmem-node`);

const addon = new URL(`../ctxmem.${process.platform}-${process.arch}.node`, import.meta.url);
// Overwriting a library crashes the processes that have it loaded.
rmSync(addon, { force: true });
copyFileSync(library, addon);

/** @param {string} message */
function fail(message) {
  console.error(`ctxmem: ${message}`);
  process.exit(1);
}
