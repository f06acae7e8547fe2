"""Anthropic's Messages."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import thinking
from .api import Api, Event, definitions, text_of
from .exchange import Block, Exchange, Json, Refusal, canonical, new_id, pieces
from .messages_order import check_order, parts_of

BINDING_BETA = "thinking-binding-controls-2026-08-01"
MOST_MARKS = 4


class Messages(Api):
    def __init__(self) -> None:
        super().__init__()
        self.calls_after_thinking: set[str] = set()

    def read(self, exchange: Exchange) -> list[Block]:
        body = exchange.body
        if "anthropic-version" not in exchange.headers:
            raise Refusal("anthropic-version: header is required")
        if "max_tokens" not in body:
            raise Refusal("max_tokens: Field required")
        check_order(body["messages"])
        if (marks := count_marks(body)) > MOST_MARKS:
            raise Refusal(
                f"A maximum of {MOST_MARKS} blocks with cache_control may be provided. "
                f"Found {marks}."
            )
        blocks = definitions(body.get("tools", []), "input_schema")
        blocks += [_block("system", part) for part in parts_of(body.get("system") or [])]
        paths = {}
        for place, message in enumerate(body["messages"]):
            for index, part in enumerate(parts_of(message["content"])):
                paths[len(blocks)] = f"messages.{place}.content.{index}"
                blocks.append(_block(message["role"], part))
        if body.get("cache_control"):
            blocks[-1] = replace(blocks[-1], is_marked=True)

        self._check_open_turn(body)
        stale = thinking.stale_places(blocks)
        if not _drops_stale_thinking(exchange) and stale:
            raise Refusal(
                f"{paths[stale[0]]}: Invalid `signature` in `thinking` block. "
                "The block is bound to a different conversation."
            )
        exchange.dropped_thinking = [paths[place] for place in stale]
        return [block for place, block in enumerate(blocks) if place not in stale]

    def _check_open_turn(self, body: Json) -> None:
        """Thinking may not be taken from a call whose result is only now being sent."""
        replies = [parts_of(m["content"]) for m in body["messages"] if m["role"] == "assistant"]
        last = replies[-1] if replies and _thinks(body) else []
        had_thinking = any(part.get("id") in self.calls_after_thinking for part in last)
        if had_thinking and not any(part["type"] == "thinking" for part in last):
            raise Refusal("Expected `thinking` or `redacted_thinking`, but found `tool_use`.")

    def check_size(self, exchange: Exchange, window: int) -> None:
        tokens, reply = exchange.tokens, exchange.body["max_tokens"]
        if tokens > window:
            raise Refusal(f"prompt is too long: {tokens} tokens > {window} maximum")
        if tokens + reply > window:
            raise Refusal(
                f"input length and `max_tokens` exceed context limit: {tokens} + {reply} > {window}"
            )

    def use_cache(self, blocks: Sequence[Block]) -> tuple[int, int]:
        return self.cache.at_marks(blocks)

    def error(self, refusal: Refusal) -> Json:
        error = {"type": "invalid_request_error", "message": str(refusal)}
        return {"type": "error", "error": error, "request_id": new_id("req_")}

    def answer(self, exchange: Exchange) -> Json:
        reply = exchange.reply
        content: list[Json] = []
        if reply.thinking and _thinks(exchange.body):
            signature = thinking.sign(reply.thinking, exchange.blocks)
            content.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
            self.calls_after_thinking.update(call.id for call in reply.calls)
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        for call in reply.calls:
            fields = {"id": call.id, "name": call.name, "input": call.arguments}
            content.append({"type": "tool_use", **fields})
        answer = {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": exchange.body["model"],
            "content": content,
            "stop_reason": "tool_use" if reply.calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": exchange.tokens - exchange.cache_read - exchange.cache_written,
                "cache_read_input_tokens": exchange.cache_read,
                "cache_creation_input_tokens": exchange.cache_written,
                "output_tokens": reply.tokens,
            },
        }
        if exchange.dropped_thinking:
            dropped = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}
            paths = exchange.dropped_thinking
            answer["input_transformations"] = [{**dropped, "path": path} for path in paths]
        return answer

    def events(self, exchange: Exchange, answer: Json) -> Iterator[Event]:
        def event(name: str, **data: object) -> Event:
            return Event(name, {"type": name, **data})

        usage = {**answer["usage"], "output_tokens": 1}
        begun: Json = {**answer, "content": [], "stop_reason": None, "usage": usage}
        yield event("message_start", message=begun)
        yield event("ping")
        for index, part in enumerate(answer["content"]):
            opening, deltas = _streamed(part)
            yield event("content_block_start", index=index, content_block=opening)
            for delta in deltas:
                step = event("content_block_delta", index=index, delta=delta)
                yield step._replace(is_text="text" in delta)
            yield event("content_block_stop", index=index)
        ending = {"stop_reason": answer["stop_reason"], "stop_sequence": None}
        yield event("message_delta", delta=ending, usage=answer["usage"])
        yield event("message_stop")


def count_marks(body: Json) -> int:
    parts = [part for message in body["messages"] for part in parts_of(message["content"])]
    inner = [p for part in parts if part.get("content") for p in parts_of(part["content"])]
    places = [body, *body.get("tools", []), *parts_of(body.get("system") or []), *parts, *inner]
    return sum(bool(place.get("cache_control")) for place in places)


def _thinks(body: Json) -> bool:
    return body.get("thinking", {}).get("type", "disabled") != "disabled"


def _drops_stale_thinking(exchange: Exchange) -> bool:
    binding = exchange.body.get("thinking", {}).get("block_binding")
    if binding is None:
        return False
    betas = [beta.strip() for beta in exchange.headers.get("anthropic-beta", "").split(",")]
    if BINDING_BETA not in betas or not _thinks(exchange.body):
        raise Refusal("thinking.block_binding: Extra inputs are not permitted")
    return binding.get("prefix_mismatch_behavior") == "drop_block"


def _block(role: str, part: Json) -> Block:
    is_marked = bool(part.get("cache_control"))
    match part["type"], role:
        case "text", _:
            if not part["text"].strip():
                raise Refusal("messages: text content blocks must be non-empty")
            block = Block(role, "text", part["text"])
        case "thinking", "assistant":
            if is_marked:
                raise Refusal("thinking.cache_control: Extra inputs are not permitted")
            block = Block(role, "thinking", part["thinking"], id=part["signature"])
        case "tool_use", "assistant":
            if not isinstance(part["input"], dict):
                raise Refusal("tool_use.input: Input should be a valid dictionary")
            block = Block(role, "call", canonical(part["input"]), part["name"], part["id"])
        case "tool_result", "user":
            block = Block("tool", "result", text_of(part.get("content")), id=part["tool_use_id"])
        case _:
            raise Refusal(f"a `{part['type']}` block is not permitted in a message of the {role}")
    return replace(block, is_marked=True) if is_marked else block


def _streamed(part: Json) -> tuple[Json, list[Json]]:
    """A block as it opens, and the deltas that fill it."""
    if part["type"] == "text":
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(part["text"])]
        return {**part, "text": ""}, deltas
    if part["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(part["thinking"])]
        deltas.append({"type": "signature_delta", "signature": part["signature"]})
        return {**part, "thinking": "", "signature": ""}, deltas
    parts = ["", *pieces(json.dumps(part["input"]))]
    return {**part, "input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in parts]
