const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/**
 * A stand-in model. `reply(call, number)` gives each reply's content, or its text.
 * `calls` holds what the model was sent.
 */
export function standIn(reply = () => "Fine.", specificationVersion = "v3") {
  const calls = [];
  async function answer(call) {
    const said = await reply(call, calls.push(call));
    const content = typeof said === "string" ? [{ type: "text", text: said }] : said;
    const unified = content.some((part) => part.type === "tool-call") ? "tool-calls" : "stop";
    return { content, finishReason: { unified }, usage: USAGE, warnings: [] };
  }
  return {
    specificationVersion,
    provider: "stand-in",
    modelId: "gpt-4o",
    supportedUrls: { "*/*": [/./] },
    calls,
    doGenerate: answer,
    async doStream(call) {
      const { content, finishReason, usage } = await answer(call);
      const parts = [...content.flatMap(streamed), { type: "finish", finishReason, usage }];
      return { stream: ReadableStream.from(parts) };
    },
  };
}

function streamed(part, index) {
  const isCall = part.type === "tool-call";
  const kind = isCall ? "tool-input" : part.type;
  const id = isCall ? part.toolCallId : String(index);
  return [
    { type: `${kind}-start`, id, toolName: part.toolName, providerMetadata: part.providerMetadata },
    { type: `${kind}-delta`, id, delta: isCall ? part.input : part.text },
    { type: `${kind}-end`, id },
    ...(isCall ? [part] : []),
  ];
}

export function toolCall(toolCallId, toolName, input, more = {}) {
  return { type: "tool-call", toolCallId, toolName, input: JSON.stringify(input), ...more };
}

export function parts(call, type) {
  return call.prompt.flatMap((message) => message.content).filter((part) => part.type === type);
}
