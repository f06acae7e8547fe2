"""Signatures that bind a thinking block to the system prompt, the tools and all earlier messages."""

import functools
import hashlib
from collections.abc import Sequence

from .exchange import Block, Refusal, canonical

FIRST = "first"


def sign(text: str, prompt: Sequence[Block]) -> str:
    """The signature of thinking that opens the reply to this prompt."""
    prefix, previous = _opening(prompt), FIRST
    for block in prompt:
        if block.kind == "thinking":
            previous = _seal_of(block)
        prefix = _extended(prefix, block)
    return f"{prefix}.{previous}.{_digest(prefix, previous, text)}"


def stale_places(prompt: Sequence[Block]) -> list[int]:
    """Where the thinking that was written for another history is. Altered thinking is refused.

    Each block also names the one before it, so blocks can go from either end and not the middle.
    """
    prefix, previous, stale = _opening(prompt), None, []
    for place, block in enumerate(prompt):
        if block.kind == "thinking":
            *bound, seal = block.id.split(".")
            if len(bound) != 2 or seal != _digest(*bound, block.text):
                raise Refusal("Invalid `signature` in `thinking` block")
            if bound[0] == prefix and previous in (None, bound[1]):
                previous = seal
            else:
                stale.append(place)
        prefix = _extended(prefix, block)
    return stale


def _opening(prompt: Sequence[Block]) -> str:
    # Putting the tools in another order is not an edit.
    return _digest(*sorted(b.name + b.text for b in prompt if b.kind == "definition"))


def _extended(prefix: str, block: Block) -> str:
    return prefix if block.kind in ("definition", "thinking") else _digest(prefix, _identity(block))


def _seal_of(block: Block) -> str:
    return block.id.rpartition(".")[2]


@functools.lru_cache(maxsize=1 << 14)
def _identity(block: Block) -> str:
    return _digest(block.role, block.kind, block.name, block.id, block.text)


def _digest(*parts: str) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:16]
