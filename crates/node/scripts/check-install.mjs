// Installs the package into an empty project outside the checkout, and runs the README's first
// example there. Each argument is a built package or a git URL.
//
// A git URL is built by scripts/build.mjs, which takes CTXMEM_CARGO_FLAGS and CARGO_TARGET_DIR
// from the environment.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const sources = process.argv.slice(2);
assert(sources.length > 0, "usage: check-install.mjs (PACKAGE.tgz | git+URL)...");

const readme = fs.readFileSync(new URL("../README.md", import.meta.url), "utf8");
const [, example, printed] = /```js\n(.*?)```.*?```text\n(.*?)```/s.exec(readme) ?? [];
assert(example && printed, "the README has no example with its output");

const BOTH_KINDS_OF_MODULE = `
  const assert = require("node:assert/strict");
  for (const name of ["ctxmem-rs", "ctxmem-rs/ai"]) {
    import(name).then((imported) => {
      for (const [key, value] of Object.entries(require(name))) assert.equal(imported[key], value);
    });
  }`;

for (const source of sources) {
  const project = fs.mkdtempSync(join(tmpdir(), "ctxmem-install-"));
  /** @type {(name: string, text: string) => void} */
  const write = (name, text) => fs.writeFileSync(join(project, name), text);
  /** @param {string} command */
  const run = (command) => execSync(command, { cwd: project, encoding: "utf8", stdio: "pipe" });
  try {
    const from = source.startsWith("git+") ? source : `file:${resolve(source)}`;
    write("package.json", JSON.stringify({ dependencies: { "ctxmem-rs": from } }));
    write("example.mjs", example);
    write("modules.cjs", BOTH_KINDS_OF_MODULE);
    run("npm install --no-audit --no-fund");
    assert.equal(run("node example.mjs"), printed);
    run("node modules.cjs");

    const installed = join(project, "node_modules", "ctxmem-rs");
    const { exports } = JSON.parse(fs.readFileSync(join(installed, "package.json"), "utf8"));
    for (const { types } of Object.values(exports))
      assert(fs.existsSync(join(installed, types)), types);
    console.log(`ok ${source}`);
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
    if (source.startsWith("git+") && process.env.CARGO_TARGET_DIR) markCratesAsChanged();
  }
}

/** In a shared target folder, cargo would take the clone's build for that of this checkout. */
function markCratesAsChanged() {
  const crates = new URL("../../", import.meta.url);
  for (const name of fs.readdirSync(crates)) {
    const library = new URL(`${name}/src/lib.rs`, crates);
    if (fs.existsSync(library)) fs.utimesSync(library, new Date(), new Date());
  }
}
