// The package in a whole process: the event loop, worker threads, garbage and exit.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { fitAsync } from "../lib/index.js";
import { PACKAGE, chat, folder } from "./support/data.mjs";

/** What an async function prints in a process of its own, which must end by itself. */
async function printed(main, ...values) {
  const given = [PACKAGE, chat("Hello."), ...values];
  const script = `(${main})(require, ...${JSON.stringify(given)})`;
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--expose-gc", "--eval", script],
    { timeout: 300_000 },
  );
  assert.equal(stderr, "");
  return stdout.trim();
}

test("the event loop turns during an async fit", async () => {
  let turns = 0;
  let next;
  const turn = () => (next = setImmediate(() => (turns++, turn())));
  turn();
  await fitAsync(chat("Hello."), { budget: 1000 });
  clearImmediate(next);
  assert(turns > 0);
});

test("a process ends with a memory open and a summariser held", async (t) => {
  async function main(require, path, messages, db) {
    const { Fitter, Memory } = require(path);
    const summariser = () => "The user asked about the soil.";
    globalThis.memory = new Memory({ db, summariser });
    globalThis.fitter = new Fitter({ budget: 1500, strategy: "summary", summariser });
    globalThis.fitter.extend(messages);
    await globalThis.fitter.fitAsync();
    console.log((await globalThis.memory.remember("I live in Porto.")).verdict);
  }
  assert.equal(await printed(main, join(folder(t), "memory.db")), "add");
});

test("workers come and go, even in the middle of a fit", async () => {
  async function main(require, path, messages) {
    const { once } = require("node:events");
    const { Worker } = require("node:worker_threads");
    function work() {
      const { parentPort, workerData } = require("node:worker_threads");
      const { path, messages, hangs } = workerData;
      const summariser = () => {
        if (!hangs) return "The user asked about the soil.";
        parentPort.postMessage("waiting");
        return new Promise(() => {});
      };
      const fitting = require(path).fitAsync(messages, {
        budget: 1500,
        strategy: "summary",
        summariser,
      });
      fitting.then(({ receipt }) => parentPort.postMessage(receipt.strategy));
    }
    async function run(hangs) {
      const worker = new Worker(`(${work})()`, {
        eval: true,
        workerData: { path, messages, hangs },
      });
      const [message] = await once(worker, "message");
      await worker.terminate();
      return message;
    }
    const results = [await run(true), ...(await Promise.all([run(false), run(true), run(false)]))];
    console.log(...results, require(path).fit(messages, { budget: 500 }).receipt.strategy);
  }
  assert.equal(await printed(main), "waiting summary waiting summary managed");
});

test("a summariser lives as long as its fitter, and does not keep it alive", async () => {
  async function main(require, path, messages) {
    const collect = () => new Promise(setImmediate).then(() => globalThis.gc());
    async function use() {
      const fitter = new (require(path).Fitter)({
        budget: 1500,
        strategy: "summary",
        summariser: () => fitter && "The user asked about the soil.",
      });
      fitter.extend(messages);
      await collect();
      console.log((await fitter.fitAsync()).receipt.summaries[0].degraded);
      return new WeakRef(fitter);
    }
    const fitter = await use();
    await collect();
    console.log(fitter.deref());
  }
  assert.equal(await printed(main), "null\nundefined");
});
