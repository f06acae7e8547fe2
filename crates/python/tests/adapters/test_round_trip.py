"""Random histories: what a framework is handed says what ctxmem fitted, no more and no less."""

import json
import random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic_ai import messages as pai
from samples import PNG, SYSTEM, prose

import ctxmem
from ctxmem._adapter import langchain_messages, pydantic_ai_messages
from ctxmem._adapter.requests import Request

STRATEGIES = ["managed", "mask", "truncate", "summary", "tiered"]


def steps(rng):
    """Who acts, with what text and calls, and whether an image or thinking comes with it."""

    def text():
        return prose(rng.random(), rng.choice([10, 10, 100, 900]))

    for turn in range(rng.randint(1, 6)):
        yield "user", prose(turn, 30), [], rng.random() < 0.1
        for step in range(rng.randint(1, 3)):
            calls = [(f"c{turn}{step}{n}", {"text": text()}) for n in range(rng.randint(1, 3))]
            yield "assistant", rng.choice(["", text()]), calls, rng.random() < 0.5
            for call in calls:
                if turn == 0 or rng.random() < 0.9:
                    yield "tool", text(), [call], rng.random() < 0.1
        if rng.random() < 0.8:
            yield "assistant", text(), [], rng.random() < 0.5
    yield "user", "What about the garden?", [], False


class LangChain:
    @staticmethod
    def history(rng):
        yield SystemMessage(SYSTEM)
        for role, text, calls, has_more in steps(rng):
            more = {"type": "image", "base64": PNG, "mime_type": "image/png"}
            if role == "assistant":
                more = {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}
            content = [more, {"type": "text", "text": text}] if has_more else text
            if role == "user":
                yield HumanMessage(content)
            elif role == "tool":
                yield ToolMessage(content, tool_call_id=calls[0][0])
            else:
                calls = [{"id": id, "name": "f", "args": arguments} for id, arguments in calls]
                yield AIMessage(content, tool_calls=calls)

    @staticmethod
    def read(messages):
        return [*map(langchain_messages.to_entry, messages)]

    @staticmethod
    def write(entries):
        return [*map(langchain_messages.to_message, entries)]


class PydanticAI:
    @staticmethod
    def history(rng):
        waiting = [pai.SystemPromptPart(SYSTEM)]
        for role, text, calls, has_more in steps(rng):
            image = pai.BinaryContent.from_data_uri(f"data:image/png;base64,{PNG}")
            content = [text, image] if has_more else text
            if role == "user":
                waiting.append(pai.UserPromptPart(content))
            elif role == "tool":
                waiting.append(pai.ToolReturnPart("f", content, calls[0][0]))
            else:
                yield from [pai.ModelRequest(waiting)] * bool(waiting)
                thinking = pai.ThinkingPart("Hm.", signature="c2lnbmVk", provider_name="anthropic")
                parts = [thinking] * has_more + [pai.TextPart(text)]
                yield pai.ModelResponse(parts + [pai.ToolCallPart("f", a, id) for id, a in calls])
                waiting = []
        yield pai.ModelRequest(waiting)

    @staticmethod
    def read(messages):
        return pydantic_ai_messages.to_entries(messages)

    @staticmethod
    def write(entries):
        return [*pydantic_ai_messages.to_messages(entries)]


def pieces(messages):
    """All that a model would read, in order, however it is grouped into messages."""
    for message in messages:
        role, content = message["role"], message["content"]
        if "tool_call_id" in message:
            yield "result", message["tool_call_id"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                yield from pieces([{**block, "role": "tool", "tool_call_id": block["tool_use_id"]}])
            elif block.get("text") != "":
                yield role, block
        for call in message.get("tool_calls", []):
            yield call["id"], json.loads(call["function"]["arguments"])


@pytest.mark.parametrize("framework", [LangChain, PydanticAI])
@pytest.mark.parametrize(
    "anthropic", [None, {"thinking": {"type": "adaptive"}}], ids=["chat", "claude"]
)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_restored_messages_are_what_was_fitted(framework, anthropic, strategy):
    for seed in range(6):
        rng = random.Random(f"{strategy}{seed}")
        request = Request(framework.read(list(framework.history(rng))), [], None, anthropic)
        body, budget = request.body(), rng.choice([1500, 4000])
        fitted = ctxmem.fit(body.json(), budget, strategy=strategy, format=body.format).request
        restored = framework.write(request.restore(fitted))
        again = Request(framework.read(restored), [], None, anthropic).body().messages
        assert list(pieces(again)) == list(pieces(fitted["messages"])), seed
