"""A framework's messages in neutral terms, each piece linked to the object that it stands for.

ctxmem reads only these views. What it changes in one is applied to a copy of the caller's object,
so every field that the view leaves out survives.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

Json = dict[str, Any]

CACHE_MARK = "cache_control"
# ctxmem takes a UUID for the signature of a model other than Claude, and never removes its block.
_UNBOUND_SIGNATURE = "00000000-0000-0000-0000-000000000000"


@dataclass(frozen=True)
class Part:
    """A piece of content. One that ctxmem wrote has no `source`."""

    source: Any
    # What ctxmem sees. A part with no block stays as long as its message does.
    block: Json | None
    # OpenAI takes a reasoning item only together with the item that follows it.
    leads_next: bool = False
    is_edited: bool = False

    @property
    def text(self) -> str:
        return str((self.block or {}).get("text", ""))


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    # Text is as the model wrote it, and may not be JSON.
    arguments: Json | str
    is_edited: bool = False


@dataclass(frozen=True)
class Entry:
    """A message. One that ctxmem wrote has no `source`."""

    source: Any
    role: str
    parts: Sequence[Part]
    calls: Sequence[Call] = ()
    call_id: str = ""
    name: str | None = None
    is_error: bool = False
    timestamp: str | None = None
    is_edited: bool = False

    @property
    def blocks(self) -> list[Json]:
        return [part.block for part in self.parts if part.block is not None]

    @property
    def new_arguments(self) -> dict[str, Any]:
        """The arguments that were shortened, by the id of their call."""
        return {call.id: call.arguments for call in self.calls if call.is_edited}


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def text_part(source: Any, text: str) -> Part:
    return Part(source, text_block(text) if text else None)


def image_part(source: Any, url: str, detail: str | None = None) -> Part:
    image = {"url": url, "detail": detail} if detail else {"url": url}
    return Part(source, {"type": "image_url", "image_url": image})


def signed_thinking_part(source: Any, text: str, signature: str) -> Part:
    """Claude's thinking, which has to go when the history before it is edited."""
    return Part(source, {"type": "thinking", "thinking": text, "signature": signature})


def reasoning_part(source: Any, text: str, encrypted: str | None = None) -> Part:
    """Any other model's thinking, which is counted and stays with what it led to."""
    return replace(
        signed_thinking_part(source, text, encrypted or _UNBOUND_SIGNATURE), leads_next=True
    )


def as_json(value: object) -> Any:
    """A copy that JSON can hold. It is for counting, so the form of other values matters little."""

    def fallback(other: object) -> str:
        return base64.b64encode(other).decode() if isinstance(other, bytes) else str(other)

    return json.loads(json.dumps(value, default=fallback), parse_constant=str)


def with_blocks(entry: Entry, blocks: Sequence[Json], everything: Sequence[Entry]) -> Entry:
    """`entry` with the content that ctxmem gave back for it."""
    if list(blocks) == entry.blocks:
        return entry
    old = entry.parts
    waiting = {place: part.block for place, part in enumerate(old) if part.block is not None}
    placed = {place: part for place, part in enumerate(old) if part.block is None}
    new: list[Json] = []
    for block in reversed(blocks):
        place = next((at for at in reversed(waiting) if _is_same(waiting[at], block)), None)
        if place is None:
            new.insert(0, block)
        elif waiting.pop(place) == block:
            placed[place] = old[place]
        else:
            placed[place] = Part(old[place].source, block, is_edited=True)

    # A shortened text takes the place of the first text, and so keeps its id.
    place = next((at for at in waiting if old[at].text), None)
    if place is not None and new and new[-1]["type"] == "text":
        placed[place] = Part(old[place].source, new.pop(), is_edited=True)
    for place, part in reversed(list(enumerate(old))):
        if part.leads_next:
            placed.pop(place, None)
            if place + 1 in placed or place + 1 == len(old):
                placed[place] = part

    parts = [placed[place] for place in sorted(placed)]
    # Anthropic wants a reply's thinking before all else.
    start = next((at for at, part in enumerate(parts) if not _is_signed(part)), len(parts))
    parts[start:start] = [_new_part(block, everything) for block in new]
    return entry if parts == list(old) else replace(entry, parts=parts, is_edited=True)


def _new_part(block: Json, everything: Sequence[Entry]) -> Part:
    """ctxmem writes only text. Any other block has moved here with a pinned message."""
    if block["type"] != "text":
        for entry in everything:
            for part in entry.parts:
                if part.block is not None and _is_same(part.block, block):
                    return replace(part, block=block, is_edited=part.block != block)
    return Part(None, block, is_edited=True)


def _is_same(first: Json, second: Json) -> bool:
    return {**first, CACHE_MARK: None} == {**second, CACHE_MARK: None}


def _is_signed(part: Part) -> bool:
    return not part.leads_next and (part.block or {}).get("type") == "thinking"
