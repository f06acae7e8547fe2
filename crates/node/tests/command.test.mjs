// The package beside the command. CTXMEM names the binary; by default it is the debug build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { Memory, fit, fitAsync } from "../lib/index.js";
import { ROOT, chat, folder, sample } from "./support/data.mjs";

const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const COMMAND = process.env.CTXMEM ?? join(TARGET, "debug", "ctxmem");
const FILE_FLAGS = ["state", "shelfLife"];

function commandFit(cwd, input, settings) {
  const flags = Object.entries(settings).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    if (!FILE_FLAGS.includes(name)) return value === true ? [flag] : [flag, String(value)];
    writeFileSync(join(cwd, name), value);
    return [flag, name];
  });
  const output = execFileSync(COMMAND, ["fit", "-", "-q", "--receipt", "receipt", ...flags], {
    cwd,
    input: JSON.stringify(input),
  });
  return { request: JSON.parse(output), receipt: JSON.parse(readFileSync(join(cwd, "receipt"))) };
}

const orders = sample("orders-bug");
const CASES = {
  "the defaults": [orders, { budget: 2000 }],
  "a query in Chinese": [sample("trip-zh"), { budget: 1200, query: "客栈的订单号是多少？" }],
  "pins, a state and a date": [
    orders,
    { budget: "3k", pin: [2, 6], state: "Goal: one charge.", now: "2026-03-10" },
  ],
  "a window, marks and a shelf life": [
    orders,
    {
      window: 4000,
      reserve: "25%",
      strategy: "mask",
      standIn: "stub",
      compactAt: 0.9,
      compactTo: 0.6,
      shelfLife: '[tools]\n"run_*" = "drop"',
      tokenizer: "cl100k_base",
    },
  ],
  "the offline summariser": [
    orders,
    { budget: 2000, strategy: "summary", prompt: "terse", offline: true },
  ],
  "an Anthropic request": [
    { model: "claude-opus-4-6", max_tokens: 99, system: "Be brief.", messages: chat("I am Ana.") },
    { budget: 1000, shares: "recall=0.4,facts=0.2", query: "How was bed 7?" },
  ],
};

for (const [name, [input, settings]] of Object.entries(CASES)) {
  test(`the same context as the command, with ${name}`, async (t) => {
    const expected = commandFit(folder(t), input, settings);
    const context = fit(input, settings);
    assert(context.receipt.tokens < context.receipt.original_tokens);
    assert.deepEqual(context.request, expected.request);

    for (const [key, value] of Object.entries(context.receipt)) {
      assert.deepEqual(value, expected.receipt[key], key);
    }
    assert.deepEqual(await fitAsync(input, settings), context);
  });
}

test("the command reads the package's database", async (t) => {
  const cwd = folder(t);
  const db = join(cwd, "memory.db");
  const memory = new Memory({ db });
  await memory.remember("I live in Porto.", { user: "ana" });
  await memory.close();
  const listed = execFileSync(COMMAND, ["mem", "list", "--user", "ana", "--db", db], { cwd });
  assert.match(String(listed), /I live in Porto/);
});
