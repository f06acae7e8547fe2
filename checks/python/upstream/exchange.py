"""A request and its reply, in the same terms for all three APIs."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .tokens import count

Json = dict[str, Any]


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def pieces(text: str) -> Iterator[str]:
    """Splits a text as a stream does, with no regard for words."""
    size = max(7, len(text) // 4)
    return (text[start : start + size] for start in range(0, len(text), size))


class Refusal(Exception):
    """A 400."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Block:
    """A piece of the prompt. Two are equal if a model could not tell them apart."""

    role: str
    kind: str  # definition, text, thinking, call, result, or the type of another item
    text: str
    name: str = ""
    id: str = ""
    is_marked: bool = field(default=False, compare=False)

    @property
    def tokens(self) -> int:
        framing = 0 if self.kind == "thinking" else 3
        return framing + count(self.name) + count(self.text)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json
    id: str = field(default_factory=lambda: new_id("call_"))


@dataclass
class Reply:
    """What the model says, in this order."""

    thinking: str = ""
    text: str = ""
    calls: Sequence[Call] = ()
    delay: float = 0
    # A stream stops after its first piece of text until this is set; any other reply, before it.
    gate: threading.Event | None = None

    @property
    def tokens(self) -> int:
        arguments = (canonical(call.arguments) for call in self.calls)
        return sum(map(count, [self.thinking, self.text, *arguments]))


@dataclass
class Exchange:
    """The record of one request."""

    path: str
    headers: Mapping[str, str]
    raw: bytes
    body: Json = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    tokens: int = 0
    cache_read: int = 0
    cache_written: int = 0
    dropped_thinking: list[str] = field(default_factory=list)
    refusal: str | None = None
    reply: Reply = field(default_factory=Reply)
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def tools(self) -> list[str]:
        return [block.name for block in self.blocks if block.kind == "definition"]

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)


Model = Callable[[Exchange], Reply]


def in_order(*replies: Reply) -> Model:
    """A model that gives these replies, one for each request that is accepted."""
    waiting = list(replies)
    return lambda _: waiting.pop(0)
