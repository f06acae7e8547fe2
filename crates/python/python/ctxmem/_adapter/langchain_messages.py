"""LangChain's messages as entries, and back."""

import json
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from .entries import (
    CACHE_MARK,
    Call,
    Entry,
    Json,
    Part,
    as_json,
    image_part,
    reasoning_part,
    signed_thinking_part,
    text_part,
)

# The blocks that repeat one of a message's `tool_calls`, and the field with their arguments.
_CALL_BLOCKS = {
    "tool_use": "input",
    "tool_call": "args",
    "tool_call_chunk": "args",
    "invalid_tool_call": "args",
    "function_call": "arguments",
    "custom_tool_call": "input",
}


def to_entry(message: BaseMessage) -> Entry:
    content = message.content
    blocks = [content] if isinstance(content, str) else content
    parts = [_part(block, message) for block in blocks]
    if isinstance(message, ToolMessage):
        is_error = message.status == "error"
        return Entry(message, "tool", parts, call_id=message.tool_call_id, is_error=is_error)
    if not isinstance(message, AIMessage):
        return Entry(message, _role(message), parts, name=message.name)
    if thought := message.additional_kwargs.get("reasoning_content"):
        parts.insert(0, reasoning_part(None, str(thought)))
    calls = [Call(c["id"] or "", c["name"], as_json(c["args"])) for c in message.tool_calls]
    calls += [
        Call(c["id"] or "", c["name"] or "", c["args"] or "") for c in message.invalid_tool_calls
    ]
    return Entry(message, "assistant", parts, calls, name=message.name)


def to_message(entry: Entry) -> Any:
    message = entry.source
    if not entry.is_edited:
        return message
    arguments = entry.new_arguments
    parts = [part for part in entry.parts if part.source is not None or part.is_edited]
    blocks = [_block(part, arguments) for part in parts]
    content: Any = [_as_dict(block) for block in blocks if block] or ""
    if len(blocks) == 1 and isinstance(blocks[0], str):
        content = blocks[0]
    if message is None and entry.role == "tool":
        return ToolMessage(content, tool_call_id=entry.call_id, name=entry.name)
    if message is None:
        return HumanMessage(content)
    changes = {"content": content}
    if arguments:
        changes["tool_calls"] = [
            {**call, "args": arguments.get(call["id"], call["args"])} for call in message.tool_calls
        ]
        changes["invalid_tool_calls"] = [
            {**call, "args": json.dumps(arguments[call["id"]])} if call["id"] in arguments else call
            for call in message.invalid_tool_calls
        ]
    return message.model_copy(update=changes)


def _role(message: BaseMessage) -> str:
    if isinstance(message, ChatMessage):
        return message.role
    if isinstance(message, FunctionMessage):
        return "assistant"
    return "system" if isinstance(message, SystemMessage) else "user"


def _part(block: str | Json, message: BaseMessage) -> Part:
    if isinstance(block, str):
        return text_part(block, block)
    value = block["value"] if block.get("type") == "non_standard" else block
    kind, extras = value.get("type", ""), value.get("extras") or {}
    if kind in _CALL_BLOCKS or kind == "text" and not value.get("text"):
        return Part(block, None)
    if kind in ("thinking", "redacted_thinking"):
        signature = value.get("signature") or value.get("data")
        if signature:
            return signed_thinking_part(block, value.get("thinking", ""), signature)
        return reasoning_part(block, value.get("thinking", ""))
    if kind == "reasoning":
        summary = "\n".join(piece.get("text", "") for piece in value.get("summary") or [])
        text = str(value.get("reasoning", summary))
        is_claude = message.response_metadata.get("model_provider") == "anthropic"
        if is_claude and extras.get("signature"):
            return signed_thinking_part(block, text, extras["signature"])
        return reasoning_part(block, text, {**extras, **value}.get("encrypted_content"))
    if kind == "reasoning_content":
        return reasoning_part(block, str(value.get("reasoning_content", {}).get("text", "")))
    return Part(block, _view(as_json(value)))


def _view(block: Json) -> Json:
    """A block in a form whose cost ctxmem knows. LangChain's standard ones are not a provider's."""
    kind = block.get("type", "")
    mark = {CACHE_MARK: block[CACHE_MARK]} if CACHE_MARK in block else {}
    data = block.get("base64") or block.get("source_type") == "base64" and block.get("data")
    url = f"data:{block.get('mime_type', '')};base64,{data}" if data else block.get("url")
    if kind == "image" and url:
        return {**(image_part(None, url).block or {}), **mark}
    if data:
        return {"type": kind, "file_data": url, **mark}
    if kind == "tool_result":
        # A tool that returns Anthropic's own block must not look like a second result.
        return {**block, "type": "result"}
    return {**block, "type": kind}


def _block(part: Part, arguments: dict[str, Any]) -> str | Json:
    source: str | Json = part.source
    if part.block is None:
        return source if isinstance(source, str) else _with_arguments(source, arguments)
    if not part.is_edited:
        return source
    if part.block["type"] == "text":
        is_plain = isinstance(source, str | None) and len(part.block) == 2
        return part.text if is_plain else part.block
    unmarked = {key: value for key, value in _as_dict(source).items() if key != CACHE_MARK}
    return unmarked | {key: value for key, value in part.block.items() if key == CACHE_MARK}


def _as_dict(block: str | Json) -> Json:
    return {"type": "text", "text": block} if isinstance(block, str) else block


def _with_arguments(block: Json, arguments: dict[str, Any]) -> Json:
    """A provider may be sent the block's own copy of the arguments, in place of `tool_calls`."""
    new = arguments.get(block.get("call_id") or block.get("id") or "")
    if new is None or block["type"] not in _CALL_BLOCKS:
        return block
    field, text = _CALL_BLOCKS[block["type"]], json.dumps(new, ensure_ascii=False)
    if block["type"] == "custom_tool_call":
        return {**block, field: next(iter(new.values()), "")}
    block = {**block, field: text if isinstance(block.get(field), str) else new}
    block.pop("partial_json", None)
    if "arguments" in block.get("extras", {}):
        block["extras"] = {**block["extras"], "arguments": text}
    return block
