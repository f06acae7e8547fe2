"""Entries as a request body that ctxmem reads, and the fitted body as entries again.

Claude gets an Anthropic body, since ctxmem's handling of signed thinking and cache marks depends on
that. All other models get an OpenAI Chat body.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from .entries import CACHE_MARK, Call, Entry, Json, text_block, with_blocks
from .fitters import Body

# ctxmem keeps unknown fields, so this one leads from a fitted message back to its entry.
_PLACE = "ctxmem_entry"


@dataclass(frozen=True)
class Request:
    entries: Sequence[Entry]
    # In the shape of OpenAI Chat.
    tools: Sequence[Json]
    model: str | None
    # For a model behind Anthropic's API: its `thinking` and `cache_control`, where they are set.
    anthropic: Json | None = None

    @property
    def has_dialogue(self) -> bool:
        """An agent may be run on its instructions alone, which leaves nothing to fit."""
        return any(entry.role != "system" for entry in self.entries)

    def body(self) -> Body:
        fields: Json = {"model": self.model} if self.model else {}
        prompt = self._prompt()
        write = _chat_message if self.anthropic is None else _anthropic_message
        messages = [write(entry, at) for at, entry in enumerate(self.entries)][len(prompt) :]
        if self.anthropic is None:
            return Body("openai-chat", {**fields, "tools": list(self.tools)}, messages)
        fields |= {name: value for name, value in self.anthropic.items() if value}
        fields["tools"] = [_anthropic_tool(tool) for tool in self.tools]
        if system := [block for entry in prompt for block in entry.blocks]:
            fields["system"] = system
        return Body("anthropic", fields, messages)

    def restore(self, fitted: Json) -> list[Entry]:
        """The entries of a fitted body. Those that ctxmem left alone are the same objects."""
        restored, place = self._prompt(), -1
        for whole in fitted["messages"]:
            for message in _split(whole):
                if _PLACE in message:
                    place = message[_PLACE]
                    entry = self.entries[place]
                else:
                    entry = self._unmarked(message, place)
                entry = with_blocks(entry, _blocks(message.get("content")), self.entries)
                restored.append(_with_arguments(entry, message))
        return restored

    def new_thinking(self, fitted: Json) -> Json | None:
        """The `thinking` setting, if ctxmem changed it to have stale blocks dropped."""
        thinking: Json | None = fitted.get("thinking")
        return None if thinking == (self.anthropic or {}).get("thinking") else thinking

    def _prompt(self) -> list[Entry]:
        """The entries that make up Anthropic's `system`."""
        if self.anthropic is None:
            return []
        return list(takewhile(lambda entry: entry.role == "system", self.entries))

    def _unmarked(self, message: Json, previous: int) -> Entry:
        if message.get("was_joined"):
            last = _blocks(message["content"])[-1:]
            for entry in self.entries[previous + 1 :]:
                if entry.role == "user" and entry.blocks[-1:] == last:
                    return entry
        call_id = message.get("tool_call_id", "")
        names = (call.name for entry in self.entries for call in entry.calls if call.id == call_id)
        name = next(names, None)
        return Entry(None, message["role"], [], call_id=call_id, name=name, is_edited=True)


def _chat_message(entry: Entry, place: int) -> Json:
    message = _message(entry, place)
    if entry.role == "tool":
        message |= {"tool_call_id": entry.call_id, "is_error": entry.is_error}
    elif entry.name:
        message["name"] = entry.name
    if entry.calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _text(c)}}
            for c in entry.calls
        ]
    return message


def _anthropic_message(entry: Entry, place: int) -> Json:
    message = _message(entry, place)
    if entry.role == "tool":
        result = {"type": "tool_result", "tool_use_id": entry.call_id, "is_error": entry.is_error}
        result |= {"content": message["content"], _PLACE: message.pop(_PLACE)}
        message |= {"role": "user", "content": [result]}
    elif entry.calls:
        message["content"] = entry.blocks + [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": _object(call)}
            for call in entry.calls
        ]
    return message


def _message(entry: Entry, place: int) -> Json:
    blocks = entry.blocks
    text = blocks[0].get("text", "") if blocks else ""
    content = text if blocks in ([], [text_block(text)]) else blocks
    message = {"role": entry.role, "content": content, _PLACE: place}
    return {**message, "timestamp": entry.timestamp} if entry.timestamp else message


def _anthropic_tool(tool: Json) -> Json:
    if "function" not in tool:
        return tool
    function = dict(tool["function"])
    schema = function.pop("parameters", {})
    mark = {CACHE_MARK: tool[CACHE_MARK]} if CACHE_MARK in tool else {}
    return {**function, "input_schema": schema, **mark}


def _split(message: Json) -> Iterator[Json]:
    """A fitted message as one for each entry, since Anthropic's may hold several results."""
    blocks = _blocks(message.get("content"))
    results = [block for block in blocks if block.get("type") == "tool_result"]
    if _PLACE in message or not results:
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        rest = [block for block in blocks if block.get("type") != "tool_use"]
        yield {**message, "content": rest, "tool_uses": calls}
        return
    for result in results:
        content = _blocks(result.get("content"))
        if CACHE_MARK in result and content:
            content[-1] = {**content[-1], CACHE_MARK: result[CACHE_MARK]}
        yield {**result, "role": "tool", "content": content, "tool_call_id": result["tool_use_id"]}
    if rest := blocks[len(results) :]:
        yield {"role": "user", "content": rest, "was_joined": True}


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, list):
        return list(content)
    return [text_block(content)] if content else []


def _with_arguments(entry: Entry, message: Json) -> Entry:
    calls = list(entry.calls)
    for place, call in enumerate(message.get("tool_calls", [])):
        if (text := call["function"]["arguments"]) != _text(calls[place]):
            calls[place] = _edited(calls[place], _parsed(text))
    for place, call in enumerate(message.get("tool_uses", [])):
        if call["input"] != _object(calls[place]):
            calls[place] = _edited(calls[place], call["input"])
    return entry if calls == list(entry.calls) else replace(entry, calls=calls, is_edited=True)


def _edited(call: Call, arguments: Json) -> Call:
    return replace(call, arguments=arguments, is_edited=True)


def _parsed(text: str) -> Json:
    try:
        value: Any = json.loads(text)
    except ValueError:
        value = text
    return value if isinstance(value, dict) else {"input": text}


def _text(call: Call) -> str:
    if isinstance(call.arguments, str):
        return call.arguments
    return json.dumps(call.arguments, ensure_ascii=False)


def _object(call: Call) -> Json:
    return _parsed(call.arguments) if isinstance(call.arguments, str) else call.arguments


def function_tool(name: str, description: str | None, parameters: Json) -> Json:
    function = {"name": name, "description": description or "", "parameters": parameters}
    return {"type": "function", "function": function}
