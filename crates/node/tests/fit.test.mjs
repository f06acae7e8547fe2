import assert from "node:assert/strict";
import { test } from "node:test";
import * as ctxmem from "../lib/index.js";
import { chat, sample } from "./support/data.mjs";

const { BudgetError, CtxmemError, Fitter, InputError, NotFoundError, SettingError } = ctxmem;
const { expand, fit, fitAsync, lookupTools } = ctxmem;
const ask = (content) => ({ role: "user", content });
const SUMMARISED = { budget: 1500, strategy: "summary" };

function refusal(Class, pattern) {
  return (error) => {
    assert(error instanceof Class && error instanceof CtxmemError, error);
    assert.equal(error.name, Class.name);
    assert.match(error.message, pattern);
    return true;
  };
}

test("what fits comes out unchanged, unknown fields included", () => {
  const messages = [{ ...ask("Hello 你好 👋"), id: "a", my_field: { inner_key: [1.5, null] } }];
  const context = fit(messages, { budget: 100 });
  assert.deepEqual(context.messages, messages);
  assert.deepEqual(context.request, messages);
  assert.equal(context.receipt.tokens, context.receipt.original_tokens);
});

test("a request keeps its shape, and a file's content is read", () => {
  const request = { model: "claude-opus-4-6", system: "Be brief.", messages: chat("Hello.") };
  const context = fit(request, { budget: 900 });
  assert.deepEqual(context.request, { ...request, messages: context.messages });
  assert(context.receipt.estimated && context.receipt.tokens <= 900);
  const file = `\ufeff${JSON.stringify(request)}`;
  for (const content of [file, Buffer.from(file, "utf16le")]) {
    assert.deepEqual(fit(content, { budget: 900 }), context);
  }
});

test("a fitter gives the context of a single fit, however its messages came", async () => {
  const messages = sample("orders-bug");
  const whole = fit(messages, { budget: 2000, query: "Which ticket?" });
  const fitter = new Fitter({ budget: 2000 });
  fitter.extend(messages.slice(0, 30));
  fitter.fit({ query: "This is not kept." });
  for (const message of messages.slice(30)) fitter.push(message);
  assert.equal(fitter.length, messages.length);
  assert.deepEqual(fitter.fit({ query: "Which ticket?" }), whole);
  fitter.update(chat("Another conversation."));
  fitter.fit();
  await fitter.updateAsync(messages);
  assert.deepEqual(await fitter.fitAsync({ query: "Which ticket?" }), whole);
  fitter.setState("Goal: ship it.");
  assert.match(fitter.fit().messages[1].content, /Goal: ship it/);
  fitter.close();
  assert.throws(() => fitter.fit(), refusal(InputError, /closed/));
});

test("handles and the lookup tools lead to the original", async () => {
  const messages = chat("The gate code is 4471.");
  const fitter = new Fitter({ budget: 800, tools: lookupTools() });
  fitter.extend(messages);
  assert(fitter.fit().receipt.parts.tools > 50);
  const found = fitter.runTool("ctxmem_search", '{"query": "gate code"}');
  const [handle] = /m\d+\.[a-z]+/.exec(found);
  assert.equal(expand(messages, handle), messages[0].content);
  assert.equal(fitter.expand(handle), messages[0].content);
  assert.match(await fitter.runToolAsync("ctxmem_expand", { handle }), /4471/);
  assert.throws(() => expand(chat("Hello."), handle), NotFoundError);
  assert.deepEqual(
    lookupTools("anthropic").map((tool) => tool.name),
    ["ctxmem_search", "ctxmem_expand"],
  );
});

test("errors are typed, and name their cause", async () => {
  const long = [ask("word ".repeat(200))];
  assert.throws(
    () => fit(long, { budget: 50 }),
    (error) => error instanceof BudgetError && error.budget === 50 && error.needed > 200,
  );
  await assert.rejects(fitAsync(long, { budget: 50 }), BudgetError);
  for (const [options, pattern] of [
    [undefined, /budget/],
    [3000, /must be an object/],
    [{ budget: NaN }, /`budget` is NaN/],
    [{ budget: 100, bugdet: 1 }, /bugdet/],
    [{ budget: 100, state: () => "" }, /`state` cannot be a function/],
    [{ budget: 100, now: new Date("never") }, /invalid date/],
    [{ budget: 100, summariser: () => "" }, /fitAsync/],
  ]) {
    assert.throws(() => fit([ask("Hi")], options), refusal(SettingError, pattern));
  }
  assert.throws(() => fit(long, { budget: 900, query: 7 }), refusal(InputError, /`query`/));
  assert.throws(() => new Fitter({ budget: 99 }).fit({ budget: 9 }), SettingError);
});

test("a value that JSON would mangle is refused", () => {
  const circular = ask("Hi");
  circular.self = circular;
  const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], []);
  for (const [messages, pattern] of [
    [[{ ...ask("Hi"), id: 1n }], /`id` is a BigInt/],
    [[ask([{ type: "image", image: Buffer.alloc(9) }])], /`image` is binary data/],
    [[ask([{ type: "image", image: new ArrayBuffer(9) }])], /`image` is binary data/],
    [[{ ...ask("Hi"), tags: new Set(["a"]) }], /`tags` is a Map or Set/],
    [[ask(Promise.resolve("Hi"))], /`content` is a promise/],
    [[circular], /circular/],
    [[ask(deep)], /cannot read the messages/],
    [[ask("Hi"), undefined], /found null/],
    [[ask(undefined)], /`content` is missing/],
    [undefined, /cannot read the messages/],
  ]) {
    assert.throws(() => fit(messages, { budget: 100 }), refusal(InputError, pattern));
  }
});

test("undefined is left out, a date is a time, and a lone surrogate becomes U+FFFD", () => {
  const messages = [{ ...ask("Cut \ud83d"), name: undefined, timestamp: new Date(0) }];
  const context = fit(messages, {
    budget: 200,
    model: undefined,
    state: "\udc00",
    query: "\ud83d",
  });
  assert.match(context.messages[0].content, /\ufffd.*Cut \ufffd$/s);
  assert.deepEqual(Object.keys(context.messages[0]), ["role", "content"]);
  assert.deepEqual(context.messages[1], ask("\ufffd"));
  assert.match(context.notes.join(), /surrogate/);
});

test("a summariser function writes the summaries", async () => {
  const prompts = [];
  const summariser = async (prompt) => {
    prompts.push(prompt);
    await new Promise(setImmediate);
    return "The user asked about the soil.";
  };
  const context = await fitAsync(chat("Hello."), { ...SUMMARISED, summariser });
  assert.match(prompts[0], /tomatoes in bed 1 /);
  assert.match(context.messages[0].content, /The user asked about the soil/);
});

test("the extractive summary stands in for a summariser that fails", async () => {
  for (const [summariser, pattern] of [
    [() => assert.fail("out of credit"), /out of credit/],
    [() => Promise.reject("out of credit"), /out of credit/],
    [() => Promise.reject(), /./],
    [() => ({ text: "Hi" }), /must give a string/],
  ]) {
    const { receipt } = await fitAsync(chat("Hello."), { ...SUMMARISED, summariser });
    assert.match(receipt.summaries[0].degraded, pattern);
  }
});

test("async calls take turns, and a blocking call among them is refused", async () => {
  const fitter = new Fitter({ ...SUMMARISED, summariser: () => "The user asked about the soil." });
  fitter.extend(chat("Hello."));
  const calls = [fitter.fitAsync(), fitter.extendAsync([ask("And now?")]), fitter.fitAsync()];
  assert.throws(() => fitter.push(ask("Too early.")), refusal(CtxmemError, /busy/));
  const [before, , after] = await Promise.all(calls);
  assert.equal(before.messages.at(-1).role, "assistant");
  assert.match(after.messages.at(-1).content, /And now\?$/);

  await assert.rejects(fitter.extendAsync([{ role: "nobody", content: "" }]), InputError);
  assert.equal(fitter.length, 83);
});
