"""OpenAI's Responses."""

import json
from collections.abc import Iterator

from .api import Api, Event, definitions, text_of
from .exchange import Block, Exchange, Json, Refusal, new_id, pieces

LONGEST_CALL_ID = 64
CALLS = ("function_call", "custom_tool_call")


class Responses(Api):
    def __init__(self) -> None:
        super().__init__()
        # By the id of each reasoning item: that item, and the id of the one that followed it.
        self.reasoning: dict[str, tuple[Json, str]] = {}
        self.reasoning_before: dict[str, str] = {}

    def read(self, exchange: Exchange) -> list[Block]:
        body = exchange.body
        items = body["input"]
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        if not items:
            raise Refusal("One of 'input' or 'previous_response_id' must be provided.")
        if not body.get("previous_response_id"):
            _check_calls(items)
        self._check_reasoning(items)
        if any(item.get("type") == "compaction_trigger" for item in items[:-1]):
            raise Refusal("`compaction_trigger` must be the final input item.")
        tools = _tools(body)
        blocks = definitions([tool for tool in tools if tool["type"] == "function"], "parameters")
        blocks += [
            Block("system", "definition", tool.get("description", ""), tool["name"])
            for tool in tools
            if tool["type"] == "custom"
        ]
        if body.get("instructions"):
            blocks.append(Block("system", "text", body["instructions"]))
        return blocks + [_block(item) for item in items if item.get("type") != "additional_tools"]

    def _check_reasoning(self, items: list[Json]) -> None:
        ids = [item.get("id") for item in items]
        for item, following in zip(items, [*ids[1:], None], strict=True):
            own = item.get("id")
            if own and ids.count(own) > 1:
                raise Refusal(f"Duplicate item found with id {own}.")
            if own in self.reasoning_before and self.reasoning_before[own] not in ids:
                raise Refusal(
                    f"Item '{own}' was provided without its required 'reasoning' item: "
                    f"'{self.reasoning_before[own]}'."
                )
            if item.get("type") != "reasoning":
                continue
            if own not in self.reasoning:
                raise Refusal(f"Item with id '{own}' not found.")
            issued, follower = self.reasoning[own]
            if item.get("encrypted_content") != issued["encrypted_content"]:
                raise Refusal(
                    f"The encrypted content for item {own} could not be verified.",
                    "invalid_encrypted_content",
                )
            if following != follower:
                raise Refusal(
                    f"Item '{own}' of type 'reasoning' was provided without its required "
                    "following item."
                )

    def check_size(self, exchange: Exchange, window: int) -> None:
        if exchange.tokens > window:
            message = "Your input exceeds the context window of this model."
            raise Refusal(message, "context_length_exceeded")

    def answer(self, exchange: Exchange) -> Json:
        reply, body = exchange.reply, exchange.body
        output: list[Json] = []
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            message = {"type": "message", "id": new_id("msg_"), "role": "assistant"}
            output.append({**message, "status": "completed", "content": content})
        custom = {tool["name"] for tool in _tools(body) if tool["type"] == "custom"}
        for call in reply.calls:
            item = {"type": "function_call", "arguments": json.dumps(call.arguments)}
            if call.name in custom:
                item = {"type": "custom_tool_call", "input": call.arguments["input"]}
            names = {"id": new_id("fc_"), "call_id": call.id, "name": call.name}
            output.append({**item, **names, "status": "completed"})
        if exchange.blocks[-1].kind == "compaction_trigger":
            output = [{"type": "compaction", "id": new_id("cmp_"), "encrypted_content": reply.text}]
        elif reply.thinking:
            output.insert(0, self._reasoning(reply.thinking, output[0]["id"]))
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "completed",
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools", []),
            "usage": {
                "input_tokens": exchange.tokens,
                "input_tokens_details": {"cached_tokens": exchange.cache_read},
                "output_tokens": reply.tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": exchange.tokens + reply.tokens,
            },
        }

    def _reasoning(self, text: str, follower: str) -> Json:
        own = new_id("rs_")
        summary = [{"type": "summary_text", "text": text}]
        item = {"type": "reasoning", "id": own, "summary": summary, "encrypted_content": new_id("")}
        self.reasoning[own] = (item, follower)
        self.reasoning_before[follower] = own
        return item

    def events(self, exchange: Exchange, answer: Json) -> Iterator[Event]:
        begun: Json = {**answer, "status": "in_progress", "output": [], "usage": None}
        steps: list[tuple[str, Json]] = [
            ("created", {"response": begun}),
            ("in_progress", {"response": begun}),
        ]
        for index, item in enumerate(answer["output"]):
            steps += [(name, {**data, "output_index": index}) for name, data in _steps(item)]
        steps.append(("completed", {"response": answer}))
        for number, (name, data) in enumerate(steps):
            data = {"type": f"response.{name}", "sequence_number": number, **data}
            yield Event(data["type"], data, name == "output_text.delta")


def _steps(item: Json) -> Iterator[tuple[str, Json]]:
    """The events of one output item."""
    at: Json = {"item_id": item["id"]}
    if item["type"] == "function_call":
        yield "output_item.added", {"item": {**item, "status": "in_progress", "arguments": ""}}
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", {**at, "delta": piece}
        whole = {"name": item["name"], "arguments": item["arguments"]}
        yield "function_call_arguments.done", {**at, **whole}
    elif item["type"] in ("custom_tool_call", "compaction"):
        yield "output_item.added", {"item": item}
    else:
        if item["type"] == "message":
            field, part_name, text_name = "content", "content_part", "output_text"
            at["logprobs"] = []
        else:
            field, part_name = "summary", "reasoning_summary_part"
            text_name = "reasoning_summary_text"
        at[f"{field}_index"], part = 0, item[field][0]
        yield "output_item.added", {"item": _opening(item, field)}
        yield f"{part_name}.added", {**at, "part": {**part, "text": ""}}
        yield from ((f"{text_name}.delta", {**at, "delta": p}) for p in pieces(part["text"]))
        yield f"{text_name}.done", {**at, "text": part["text"]}
        yield f"{part_name}.done", {**at, "part": part}
    yield "output_item.done", {"item": item}


def _opening(item: Json, field: str) -> Json:
    return {**item, field: [], **({"status": "in_progress"} if "status" in item else {})}


def _tools(body: Json) -> list[Json]:
    """The definitions at the top and among the items, out of their namespaces."""
    items = body["input"] if isinstance(body["input"], list) else []
    holders = [body, *(item for item in items if item.get("type") == "additional_tools")]
    listed = [tool for holder in holders for tool in holder.get("tools", [])]
    return [inner for tool in listed for inner in tool.get("tools", [tool])]


def _check_calls(items: list[Json]) -> None:
    unanswered = []
    for item in items:
        if item.get("type") in CALLS:
            if len(item["call_id"]) > LONGEST_CALL_ID:
                raise Refusal("Invalid 'call_id': string too long.", "string_above_max_length")
            unanswered.append(item["call_id"])
        elif item.get("type", "").removesuffix("_output") in CALLS:
            if item["call_id"] not in unanswered:
                raise Refusal(f"No tool call found for function call output {item['call_id']}.")
            unanswered.remove(item["call_id"])
    if unanswered:
        raise Refusal(f"No tool output found for function call {unanswered[0]}.")


def _block(item: Json) -> Block:
    match item.get("type", "message"):
        case "message":
            wrong = "input_text" if item["role"] == "assistant" else "output_text"
            content = item["content"]
            if isinstance(content, list) and any(p["type"] in (wrong, "text") for p in content):
                raise Refusal(f"Invalid type of content for '{item['role']}'.", "invalid_value")
            return Block(item["role"], "text", text_of(content))
        case "reasoning":
            return Block("assistant", "thinking", text_of(item["summary"]), id=item["id"])
        case "function_call":
            return Block("assistant", "call", item["arguments"], item["name"], item["call_id"])
        case "custom_tool_call":
            return Block("assistant", "call", item["input"], item["name"], item["call_id"])
        case "function_call_output" | "custom_tool_call_output":
            return Block("tool", "result", text_of(item["output"]), id=item["call_id"])
        case "compaction" | "compaction_trigger" | "configuration_update":
            return Block("assistant", item["type"], item.get("encrypted_content", ""))
    raise Refusal(f"Invalid type of item: '{item['type']}'.", "invalid_value")
