"""Pydantic AI's messages as entries, and back.

A response is one entry. A request has one for each of its parts, since those differ in role.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_ai.messages import (
    BaseToolCallPart,
    BaseToolReturnPart,
    BinaryContent,
    CachePoint,
    CapabilityLoadDeltaPart,
    DataCapabilityPart,
    FilePart,
    FileUrl,
    ImageUrl,
    LoadCapabilityCallPart,
    LoadCapabilityReturnPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    NativeToolSearchReturnPart,
    RetryFeedbackPart,
    SpeechPart,
    StatePart,
    TextContent,
    TextPart,
    ThinkingPart,
    ToolAvailabilityDeltaPart,
    ToolCallPart,
    ToolReturnPart,
    ToolSearchReturnPart,
    UploadedFile,
    UserPromptPart,
)

from .entries import (
    Call,
    Entry,
    Part,
    image_part,
    reasoning_part,
    signed_thinking_part,
    text_part,
)


def to_entries(messages: Sequence[ModelMessage]) -> list[Entry]:
    entries: list[Entry] = []
    previous: Sequence[Any] = []
    for message in messages:
        if isinstance(message, ModelResponse):
            parts = [_response_part(part) for part in message.parts]
            calls = [_call(part) for part in message.parts if isinstance(part, ToolCallPart)]
            time = message.timestamp.isoformat()
            entries.append(Entry((message, None), "assistant", parts, calls, timestamp=time))
            previous = message.parts
            continue
        own = [_request_entry(message, part) for part in message.parts]
        # Nothing may stand between a call and its result.
        entries += [entry for entry in own if entry.role == "tool"]
        for call_id, record in _reveals([*previous, *message.parts]):
            entries.append(Entry((message, record), "system", [], call_id=call_id))
        entries += [entry for entry in own if entry.role != "tool"]
        if not own:
            entries.append(Entry((message, None), "system", []))
        previous = []
    return entries


def _reveals(parts: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """For each call that loaded a capability or found tools, a record that can take its place.

    Pydantic AI offers the model only those deferred tools that the sent messages reveal.
    """
    loads = {
        p.tool_call_id: p.capability_id for p in parts if isinstance(p, LoadCapabilityCallPart)
    }
    for part in parts:
        if isinstance(part, LoadCapabilityReturnPart) and (name := loads.get(part.tool_call_id)):
            yield part.tool_call_id, CapabilityLoadDeltaPart(loaded=[name])
        elif isinstance(part, ToolSearchReturnPart | NativeToolSearchReturnPart):
            names = [tool["name"] for tool in part.discovered_tools]
            if names:
                yield part.tool_call_id, ToolAvailabilityDeltaPart(tools_added=names)


def to_messages(entries: Sequence[Entry]) -> Iterator[ModelMessage]:
    """The messages of fitted entries. One that is whole and unchanged is the caller's object."""
    replies = (entry for entry in entries if entry.role == "assistant")
    calls = (p.source for e in replies for p in e.parts if isinstance(p.source, BaseToolCallPart))
    kept = {call.tool_call_id for call in calls}
    entries = [e for e in entries if not (e.role == "system" and e.call_id and e.call_id in kept)]
    for _, run in groupby(entries, key=lambda entry: id(entry.source and entry.source[0])):
        group = list(run)
        message = group[0].source and group[0].source[0]
        if isinstance(message, ModelResponse):
            yield from map(_response, group)
            continue
        parts = [part for entry in group for part in _request_parts(entry)]
        if message is None:
            yield ModelRequest(parts)
        elif sorted(map(id, parts)) == sorted(map(id, message.parts)):
            yield message
        else:
            yield replace(message, parts=parts)


def _call(part: ToolCallPart[Any]) -> Call:
    arguments = part.args if isinstance(part.args, str) else part.args_as_json_str()
    return Call(part.tool_call_id, part.tool_name, arguments)


def _response_part(part: Any) -> Part:
    if isinstance(part, TextPart):
        return text_part(part, part.content)
    if isinstance(part, ThinkingPart):
        if part.signature and part.provider_name == "anthropic":
            return signed_thinking_part(part, part.content, part.signature)
        return reasoning_part(part, part.content, part.signature)
    if isinstance(part, ToolCallPart):
        return Part(part, None)
    if isinstance(part, FilePart):
        return replace(_content_part(part.content), source=part)
    if isinstance(part, BaseToolCallPart):
        return _data_part(part, part.args_as_json_str())
    if isinstance(part, BaseToolReturnPart):
        return _data_part(part, part.model_response_str())
    return _data_part(part, _text_of(part))


def _request_entry(message: ModelRequest, part: Any) -> Entry:
    source = (message, part)
    if isinstance(part, UserPromptPart):
        items = [part.content] if isinstance(part.content, str) else part.content
        parts = [_content_part(item) for item in items]
        return Entry(source, "user", parts, timestamp=part.timestamp.isoformat())
    if isinstance(part, ToolReturnPart):
        text = part.model_response_str(wrap_if_error=False)
        parts = [text_part(text, text), *map(_content_part, part.files)]
        is_error, time = part.outcome != "success", part.timestamp.isoformat()
        call_id = part.tool_call_id
        return Entry(source, "tool", parts, call_id=call_id, is_error=is_error, timestamp=time)
    if part.part_kind == "retry-prompt" and part.tool_name:
        parts = [text_part(part, part.model_response())]
        return Entry(source, "tool", parts, call_id=part.tool_call_id, is_error=True)
    if isinstance(part, SpeechPart):
        return Entry(source, "user", [text_part(part, part.content)])
    is_feedback = isinstance(part, RetryFeedbackPart) or part.part_kind == "retry-prompt"
    if is_feedback or isinstance(part, DataCapabilityPart) and not isinstance(part, StatePart):
        return Entry(source, "user", [_data_part(part, _text_of(part))])
    # System prompts, and the records of changed tools, instructions and state, always stay.
    return Entry(source, "system", [text_part(part, _text_of(part))])


def _content_part(item: Any) -> Part:
    if isinstance(item, str | TextContent):
        return text_part(item, item if isinstance(item, str) else item.content)
    if isinstance(item, CachePoint):
        return Part(item, None)
    detail = (item.vendor_metadata or {}).get("detail")
    if isinstance(item, ImageUrl):
        return image_part(item, item.url, detail)
    if isinstance(item, BinaryContent) and item.is_image:
        return image_part(item, item.data_uri, detail)
    if isinstance(item, BinaryContent):
        kind = "input_audio" if item.is_audio else "file"
        return Part(item, {"type": kind, "file_data": item.data_uri})
    if isinstance(item, FileUrl):
        return Part(item, {"type": "file", "file_url": item.url})
    if isinstance(item, UploadedFile):
        return Part(item, {"type": "file", "file_id": item.file_id})
    return _data_part(item, str(item))


def _data_part(source: Any, text: str) -> Part:
    """Text that is counted, but is never quoted as what the user or the model said."""
    return Part(source, {"type": source.__class__.__name__, "content": text})


def _text_of(part: Any) -> str:
    if hasattr(part, "model_response"):
        return str(part.model_response())
    content = part.model_content() if hasattr(part, "model_content") else None
    content = content or getattr(part, "content", None) or ""
    items = content if isinstance(content, list | tuple) else [content]
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))


def _response(entry: Entry) -> ModelResponse:
    message: ModelResponse = entry.source[0]
    if not entry.is_edited:
        return message
    parts, arguments = [], entry.new_arguments
    for part in entry.parts:
        source = part.source
        if part.is_edited and source is None:
            source = TextPart(part.text)
        elif part.is_edited:
            source = replace(source, content=part.text, citations=None)
        elif isinstance(source, ToolCallPart) and source.tool_call_id in arguments:
            source = replace(source, args=arguments[source.tool_call_id])
        parts.append(source)
    return replace(message, parts=parts)


def _request_parts(entry: Entry) -> list[Any]:
    old = entry.source and entry.source[1]
    if not entry.is_edited:
        return [old] if old else []
    items = [part.text if part.is_edited else part.source for part in entry.parts]
    content = items[0] if len(items) == 1 and isinstance(items[0], str) else items
    if isinstance(old, UserPromptPart):
        return [replace(old, content=content)]
    if isinstance(old, ToolReturnPart):
        # A typed result, such as that of a tool search, cannot hold text.
        return [old] if old.tool_kind else [replace(old, content=content)]
    if entry.role == "tool":
        name = old.tool_name if old else entry.name or ""
        return [ToolReturnPart(name, content, entry.call_id, outcome="failed")]
    # Any other part stays as it is, or gives way to the text that stands for it.
    written = [item for item in items if item is not old]
    content = written[0] if len(written) == 1 and isinstance(written[0], str) else written
    return [UserPromptPart(content), *(item for item in items if item is old)]
