import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ai6 from "ai";
import * as ai7 from "ai7";
import { z } from "zod";
import { ctxmemMiddleware } from "../lib/ai/index.js";
import { BudgetError, SettingError, fit } from "../lib/index.js";
import { chat } from "./support/data.mjs";
import { parts, standIn, toolCall } from "./support/model.mjs";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const ask = (content) => ({ role: "user", content });
const tag = (name) => ({ acme: { name } });
const sent = (call) => JSON.stringify(call.prompt);

/** Counts the text and calls that a model got, without the middleware's own conversion. */
function tokens(call) {
  const flat = (part) => part.text ?? JSON.stringify(part.input ?? part.output.value);
  const text = ({ content }) => (Array.isArray(content) ? content.map(flat).join("\n") : content);
  const messages = call.prompt.map((message) => ask(text(message)));
  return fit(messages, { budget: 1e6 }).receipt.tokens;
}

const RICH = [
  {
    role: "user",
    providerOptions: tag("question"),
    content: [
      { type: "text", text: "What is in these? \ud83d", providerOptions: tag("text") },
      { type: "file", data: PIXEL, mediaType: "image/png", providerOptions: tag("image") },
      { type: "file", data: new URL("https://example.com/a.png"), mediaType: "image/png" },
      { type: "file", data: Buffer.from("a,b"), mediaType: "text/csv", filename: "a.csv" },
    ],
  },
  {
    role: "assistant",
    providerOptions: tag("reply"),
    content: [
      { type: "reasoning", text: "Look first.", providerOptions: tag("reasoning") },
      {
        type: "reasoning",
        text: "",
        providerOptions: { openai: { itemId: "rs_1", reasoningEncryptedContent: "c2VjcmV0" } },
      },
      { type: "tool-call", toolCallId: "w", toolName: "web", input: {}, providerExecuted: true },
      { type: "tool-result", toolCallId: "w", toolName: "web", output: { type: "json", value: 1 } },
      { type: "text", text: "Reading.", providerOptions: { openai: { itemId: "msg_1" } } },
      { type: "tool-call", toolCallId: "a", toolName: "read", input: { n: 1 } },
      { type: "tool-call", toolCallId: "b", toolName: "read", input: "not an object" },
    ],
  },
  {
    role: "tool",
    providerOptions: tag("results"),
    content: [
      {
        type: "tool-result",
        toolCallId: "a",
        toolName: "read",
        output: { type: "json", value: { rows: [1, null] } },
        providerOptions: tag("result"),
      },
      {
        type: "tool-result",
        toolCallId: "b",
        toolName: "read",
        output: { type: "error-text", value: "No such file" },
      },
    ],
  },
];

for (const [version, ai, specification] of [
  [6, ai6, "v3"],
  [7, ai7, "v4"],
]) {
  const runs = {
    generate: (options) => ai.generateText(options),
    async stream(options) {
      const errors = [];
      const result = ai.streamText({ ...options, onError: ({ error }) => errors.push(error) });
      await result.consumeStream();
      if (errors.length > 0) throw errors[0];
      return { text: await result.text, steps: await result.steps };
    },
  };

  function wrapped(settings, reply) {
    const inner = standIn(reply, specification);
    const receipts = [];
    const onFit = ({ receipt }) => receipts.push(receipt);
    const middleware = ctxmemMiddleware({ onFit, ...settings });
    const model = ai.wrapLanguageModel({ model: inner, middleware });
    return { model, middleware, receipts, calls: inner.calls };
  }

  for (const [mode, run] of Object.entries(runs)) {
    describe(`AI SDK ${version}, ${mode}`, () => {
      async function unwrapped(options) {
        const model = standIn(undefined, specification);
        await run({ ...options, model });
        return model.calls[0];
      }

      test("a prompt that fits reaches the model unchanged", async () => {
        const options = { system: "Be brief.", messages: RICH, providerOptions: tag("call") };
        const { model, calls } = wrapped({ budget: 8000 });
        await run({ ...options, model });
        const plain = await unwrapped(options);
        assert.deepEqual(calls[0].prompt, plain.prompt);
        assert.deepEqual(calls[0].providerOptions, tag("call"));
      });

      test("a long chat is fitted, and what the question needs comes back", async () => {
        const { model, calls } = wrapped({ budget: 700 });
        const messages = [...chat("The gate code is 4471."), ask("What is the gate code?")];
        const before = structuredClone(messages);
        const { text } = await run({ model, system: "Be brief.", messages });
        assert.equal(text, "Fine.");
        assert(tokens(calls[0]) <= 700);
        assert.match(sent(calls[0]), /4471/);
        assert.equal(calls[0].prompt[0].content, "Be brief.");
        assert.equal(calls[0].prompt.at(-1).content.at(-1).text, "What is the gate code?");
        assert.deepEqual(messages, before);
      });

      test("the turns that stay after a cut keep every part and option", async () => {
        const { model, calls } = wrapped({ budget: 8000 });
        await run({ model, messages: [...chat("Hello.", 120), ...RICH] });
        const [question, ...rest] = (await unwrapped({ messages: RICH })).prompt;
        assert.match(sent(calls[0]), /<ctxmem earlier-conversation>/);
        assert.deepEqual(calls[0].prompt.slice(-2), rest);
        const fitted = calls[0].prompt.at(-3);
        assert.deepEqual({ ...fitted, content: fitted.content.slice(-4) }, question);
      });

      test("a long tool loop stays in budget, with its task and valid pairs", async () => {
        const read = ai.tool({
          inputSchema: z.object({ page: z.number() }),
          execute: ({ page }) => ({ page, text: `Line of page ${page}. `.repeat(40) }),
        });
        const { model, calls } = wrapped({ budget: 1500 }, (_, step) => {
          if (step > 30) return "Done.";
          const more = { providerMetadata: tag(step) };
          return [
            { type: "reasoning", text: `Step ${step}.`, ...more },
            toolCall(`a${step}`, "read", { page: step }, more),
            toolCall(`b${step}`, "read", { page: -step }, more),
          ];
        });
        const prompt = "Read all pages. Never print the index.";
        const result = await run({ model, prompt, tools: { read }, stopWhen: ai.stepCountIs(40) });
        assert.equal(result.text, "Done.");
        assert.equal(calls.length, 31);
        for (const [step, call] of calls.entries()) {
          const ids = (type) => parts(call, type).map((part) => part.toolCallId);
          assert(tokens(call) <= 1500);
          assert(sent(call).includes(prompt));
          assert.deepEqual(ids("tool-result").sort(), ids("tool-call").sort());
          if (step === 0) continue;
          assert.deepEqual(ids("tool-call").slice(-2), [`a${step}`, `b${step}`]);
          assert.deepEqual(parts(call, "tool-call").at(-1).providerOptions, tag(step));
          assert.deepEqual(parts(call, "reasoning").at(-1).providerOptions, tag(step));
        }
      });

      test("conversations through one model look up only their own past", async () => {
        const names = ["ana", "bo", "cy"];
        // Every call has the same id, and all the replies come at once.
        let release;
        const allAsked = new Promise((resolve) => (release = resolve));
        const settings = { budget: 600, strategy: "truncate" };
        const { model, middleware, calls } = wrapped(settings, async (call, number) => {
          if (number === names.length) release();
          await allAsked;
          const found = parts(call, "tool-result").at(-1);
          if (!found) return [toolCall("call_0", "ctxmem_search", { query: "locker" })];
          if (found.toolName === "ctxmem_expand") return found.output.value;
          const [handle] = /m\d+\.[a-z]+/.exec(found.output.value);
          return [toolCall("call_0", "ctxmem_expand", { handle })];
        });
        const secret = (name) => `My locker is ${name}-locker-7.`;
        const answers = await Promise.all(
          names.map((name) =>
            run({
              model,
              system: "Be brief.",
              messages: [...chat("Hello.", 1), ...chat(secret(name)), ask("Which is mine?")],
              tools: middleware.tools,
              stopWhen: ai.stepCountIs(5),
            }),
          ),
        );
        assert.doesNotMatch(sent(calls[0]), /locker/);
        assert.deepEqual(calls[0].tools[0].inputSchema.required, ["query"]);
        for (const [index, { text, steps }] of answers.entries()) {
          assert(text.includes(secret(names[index])), text);
          const found = steps[0].toolResults[0].output.match(/\w+-locker-7/g);
          assert.deepEqual(found, [`${names[index]}-locker-7`]);
        }
      });

      test("a prompt that cannot fit is a BudgetError, and no model is called", async () => {
        const { model, calls } = wrapped({ budget: 50 });
        await assert.rejects(run({ model, prompt: "word ".repeat(200) }), BudgetError);
        assert.equal(calls.length, 0);
      });
    });
  }

  describe(`AI SDK ${version}`, () => {
    test("tool definitions and a reply's schema count against the budget", async () => {
      const description = "Look a plant up by its name. ".repeat(50);
      const schema = z.object({ name: z.string().describe(description) });
      const { model, calls, receipts } = wrapped({ budget: 700, strategy: "truncate" }, () =>
        JSON.stringify({ name: "rose" }),
      );
      const messages = [...chat("Hello."), ask("And now?")];
      await ai.generateText({ model, messages, tools: { find: { inputSchema: schema } } });
      await ai.generateText({ model, messages, output: ai.Output.object({ schema }) });
      await ai.generateText({ model, messages });
      for (const index of [0, 1]) {
        assert(receipts[index].parts.tools > 400);
        assert(tokens(calls[index]) < 300);
      }
      assert.equal(receipts[2].parts.tools, 0);
    });

    test("a picture costs as a picture, and a text file as its text", async () => {
      const { model, receipts } = wrapped({ budget: 50_000 });
      const padded = Buffer.concat([PIXEL, Buffer.alloc(500_000, "picture")]);
      for (const file of [
        { data: padded, mediaType: "image/png" },
        { data: Buffer.from("one two ".repeat(3000)), mediaType: "text/plain" },
      ]) {
        await ai.generateText({ model, messages: [ask([{ type: "file", ...file }])] });
      }
      assert(receipts[0].tokens > 85 && receipts[0].tokens < 400);
      assert(receipts[1].tokens > 6000 && receipts[1].tokens < 6100);
    });

    test("an oversized result is shortened, and keeps its id, name and options", async () => {
      const [question, reply, results] = RICH;
      const output = { type: "error-json", value: { log: "a failed line\n".repeat(3000) } };
      const content = [{ ...results.content[0], output }, results.content[1]];
      const { model, calls } = wrapped({ budget: 2500 });
      await ai.generateText({ model, messages: [question, reply, { ...results, content }] });
      const last = calls[0].prompt.at(-1);
      const { type, value } = last.content[0].output;
      assert.equal(type, "error-text");
      assert(value.includes("a failed line") && value.length < 10_000);
      assert.deepEqual({ ...last.content[0], output }, content[0]);
      assert.deepEqual(last.providerOptions, tag("results"));
    });

    test("a message is pinned through its providerOptions", async () => {
      const messages = [...chat("The gate code is 4471."), ask("And now?")];
      const { model, calls } = wrapped({ budget: 400, strategy: "truncate" });
      await ai.generateText({ model, messages });
      messages[0].providerOptions = { ctxmem: { pinned: true } };
      await ai.generateText({ model, messages });
      assert.doesNotMatch(sent(calls[0]), /4471/);
      assert.match(sent(calls[1]), /4471/);
    });

    test("conversations that take turns keep their summaries", async () => {
      let summaries = 0;
      const summariser = async () => (summaries++, "The user asked how the tomatoes grew.");
      const { model } = wrapped({ budget: 1500, strategy: "summary", summariser });
      const chats = ["ana", "bo"].map((name) => [...chat(`I am ${name}.`), ask("And now?")]);
      for (const messages of chats) await ai.generateText({ model, messages });
      const first = summaries;
      for (const messages of chats) {
        messages.push({ role: "assistant", content: "Fine." }, ask("Good."));
        await ai.generateText({ model, messages });
      }
      assert(first >= 2);
      assert.equal(summaries, first);
    });
  });
}

test("a wrong setting fails when the middleware is made", () => {
  assert.throws(() => ctxmemMiddleware({ budget: 100, strategy: "best" }), SettingError);
  assert.throws(() => ctxmemMiddleware({ budget: 100, maxConversations: -1 }), SettingError);
  assert.throws(() => ctxmemMiddleware(), SettingError);
});
