"""OpenAI's Chat Completions."""

import json
from collections.abc import Iterator

from .api import Api, Event, definitions, text_of
from .exchange import Block, Exchange, Json, Refusal, new_id, pieces

ROLES = {"system", "developer", "user", "assistant", "tool"}
LONGEST_CALL_ID = 40


class Chat(Api):
    def read(self, exchange: Exchange) -> list[Block]:
        body = exchange.body
        if not body["messages"]:
            raise Refusal("Invalid 'messages': empty array.", "empty_array")
        if "tool_choice" in body and not body.get("tools"):
            raise Refusal("'tool_choice' is only allowed when 'tools' are specified.")
        blocks = definitions([tool["function"] for tool in body.get("tools", [])], "parameters")
        unanswered: list[str] = []
        for place, message in enumerate(body["messages"]):
            if message["role"] != "tool":
                _check_answered(unanswered)
                unanswered = [call["id"] for call in message.get("tool_calls") or []]
            elif message["tool_call_id"] in unanswered:
                unanswered.remove(message["tool_call_id"])
            else:
                raise Refusal(
                    "Invalid parameter: messages with role 'tool' must be a response to a "
                    "preceding message with 'tool_calls'."
                )
            blocks += _blocks(message, f"messages[{place}]")
        _check_answered(unanswered)
        return blocks

    def check_size(self, exchange: Exchange, window: int) -> None:
        body = exchange.body
        reply = body.get("max_completion_tokens") or body.get("max_tokens") or 0
        if exchange.tokens + reply <= window:
            return
        size = f"your messages resulted in {exchange.tokens} tokens"
        if reply:
            size = (
                f"you requested {exchange.tokens + reply} tokens "
                f"({exchange.tokens} in the messages, {reply} in the completion)"
            )
        raise Refusal(
            f"This model's maximum context length is {window} tokens. However, {size}.",
            "context_length_exceeded",
        )

    def answer(self, exchange: Exchange) -> Json:
        reply = exchange.reply
        message: Json = {"role": "assistant", "content": reply.text or None}
        if reply.thinking:
            message["reasoning_content"] = reply.thinking
        for call in reply.calls:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            entry = {"id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(entry)
        finish = "tool_calls" if reply.calls else "stop"
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": 1,
            "model": exchange.body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": exchange.tokens,
                "completion_tokens": reply.tokens,
                "total_tokens": exchange.tokens + reply.tokens,
                "prompt_tokens_details": {"cached_tokens": exchange.cache_read},
            },
        }

    def events(self, exchange: Exchange, answer: Json) -> Iterator[Event]:
        head = {**answer, "object": "chat.completion.chunk", "usage": None}

        def chunk(delta: Json, finish: str | None = None) -> Event:
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return Event(None, {**head, "choices": [choice]}, bool(delta.get("content")))

        choice = answer["choices"][0]
        yield chunk({"role": "assistant", "content": "" if exchange.reply.text else None})
        yield from (chunk({"reasoning_content": part}) for part in pieces(exchange.reply.thinking))
        yield from (chunk({"content": part}) for part in pieces(exchange.reply.text))
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            yield chunk({"tool_calls": [opening]})
            for part in pieces(call["function"]["arguments"]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
        yield chunk({}, choice["finish_reason"])
        if (exchange.body.get("stream_options") or {}).get("include_usage"):
            yield Event(None, {**head, "choices": [], "usage": answer["usage"]})
        yield Event(None, "[DONE]")


def _check_answered(unanswered: list[str]) -> None:
    if unanswered:
        raise Refusal(
            "An assistant message with 'tool_calls' must be followed by tool messages responding "
            f"to each 'tool_call_id'. These did not have response messages: {unanswered}"
        )


def _blocks(message: Json, path: str) -> Iterator[Block]:
    role, content, calls = message["role"], message.get("content"), message.get("tool_calls")
    if role not in ROLES:
        raise Refusal(f"Invalid value for '{path}.role': '{role}'.", "invalid_value")
    if calls == []:
        raise Refusal(f"Invalid '{path}.tool_calls': empty array.", "empty_array")
    if content is None and not calls:
        raise Refusal(f"Invalid value for '{path}.content': expected a string, got null.")
    if role == "tool":
        yield Block(role, "result", text_of(content), id=message["tool_call_id"])
    elif content or not calls:
        yield Block(role, "text", text_of(content))
    for call in calls or []:
        if len(call["id"]) > LONGEST_CALL_ID:
            raise Refusal(f"Invalid '{path}' call id: string too long.", "string_above_max_length")
        function = call["function"]
        yield Block(role, "call", function["arguments"], function["name"], call["id"])
