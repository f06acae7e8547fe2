// What particular providers need of a prompt that the middleware has edited.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { generateText, wrapLanguageModel } from "ai";
import { ctxmemMiddleware } from "../lib/ai/index.js";
import { fit } from "../lib/index.js";
import { chat } from "./support/data.mjs";
import { parts, standIn } from "./support/model.mjs";

const thought = (signature) => ({
  type: "reasoning",
  text: "Let me see.",
  providerOptions: { anthropic: { signature } },
});
const call = (toolCallId, more) => ({
  type: "tool-call",
  toolCallId,
  toolName: "read",
  input: {},
  ...more,
});
const result = (toolCallId, output = { type: "text", value: "Dry." }) => ({
  type: "tool-result",
  toolCallId,
  toolName: "read",
  output,
});

/** The request that Anthropic's own provider makes in a tool loop, after a cut. */
async function requestToClaude(thinking) {
  let request;
  const fetch = async (_, { body, headers }) => {
    request = { body: JSON.parse(body), headers };
    const usage = { input_tokens: 1, output_tokens: 1 };
    return Response.json({ type: "message", content: [], stop_reason: "end_turn", usage });
  };
  const claude = createAnthropic({ apiKey: "none", baseURL: "http://127.0.0.1", fetch });
  const middleware = ctxmemMiddleware({ budget: 1500 });
  await generateText({
    model: wrapLanguageModel({ model: claude("claude-opus-4-6"), middleware }),
    providerOptions: { anthropic: { thinking } },
    messages: [
      ...chat("Hello."),
      { role: "user", content: "Is it warm?" },
      { role: "assistant", content: [thought("b2xk"), { type: "text", text: "It is warm." }] },
      { role: "user", content: "Check the soil." },
      { role: "assistant", content: [thought("bmV3"), call("a")] },
      { role: "tool", content: [result("a")] },
    ],
  });
  const blocks = request.body.messages.flatMap((message) => message.content);
  return { ...request, signatures: blocks.flatMap((block) => block.signature ?? []) };
}

test("Claude keeps the open turn's thinking, and is asked to drop it if stale", async () => {
  const { body, headers, signatures } = await requestToClaude({ type: "adaptive" });
  assert.deepEqual(signatures, ["bmV3"]);
  assert.equal(body.thinking.block_binding.prefix_mismatch_behavior, "drop_block");
  assert.match(headers["anthropic-beta"], /thinking-binding-controls/);
  assert(fit(body, { budget: 1e6 }).receipt.tokens <= 1500);
});

test("a call that cannot ask for that loses its signed thinking", async () => {
  const { body, signatures } = await requestToClaude({ type: "enabled", budgetTokens: 1024 });
  assert.deepEqual(signatures, []);
  assert.deepEqual(body.thinking, { type: "enabled", budget_tokens: 1024 });
});

async function fitted(prompt, budget) {
  const model = standIn();
  const middleware = ctxmemMiddleware({ budget });
  await wrapLanguageModel({ model, middleware }).doGenerate({ prompt });
  return model.calls[0];
}

const TASK = { role: "user", content: [{ type: "text", text: "Check the soil." }] };

test("a shortened part no longer refers to OpenAI's stored item", async () => {
  const providerOptions = { openai: { itemId: "fc_1", namespace: "garden" } };
  const input = { text: "A long line of the file.\n".repeat(2000) };
  const reply = { role: "assistant", content: [call("a", { input, providerOptions })] };
  const sent = await fitted([TASK, reply, { role: "tool", content: [result("a")] }], 1000);
  const [shortened] = parts(sent, "tool-call");
  assert(shortened.input.text.length < 4000);
  assert.deepEqual(shortened.providerOptions, { openai: { namespace: "garden" } });
  assert.equal(providerOptions.openai.itemId, "fc_1");
});

test("approvals of hosted calls, and system messages anywhere, keep their places", async () => {
  const prompt = [
    { role: "system", content: "Be brief.", providerOptions: { acme: { cache: true } } },
    { role: "system", content: "Be kind." },
    TASK,
    { role: "system", content: "It is Friday." },
    { role: "assistant", content: [call("a"), call("hosted", { providerExecuted: true })] },
    {
      role: "tool",
      content: [
        result("a"),
        { type: "tool-approval-response", approvalId: "ask", approved: false },
        result("hosted", { type: "execution-denied" }),
      ],
    },
  ];
  assert.deepEqual((await fitted(prompt, 1000)).prompt, prompt);
});

test("a call with no result gets a placeholder under its tool's name", async () => {
  const sent = await fitted([TASK, { role: "assistant", content: [call("a")] }, TASK], 1000);
  assert.deepEqual(
    sent.prompt.map((message) => message.role),
    ["user", "assistant", "tool", "user"],
  );
  const [{ toolCallId, toolName }] = parts(sent, "tool-result");
  assert.deepEqual([toolCallId, toolName], ["a", "read"]);
});
