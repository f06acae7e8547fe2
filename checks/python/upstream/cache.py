"""The providers' prompt caches. Entries never expire."""

from collections.abc import Sequence
from itertools import accumulate

from .exchange import Block

SHORTEST = 1024
OPENAI_STEP = 128
LOOK_BACK = 20


class PromptCache:
    def __init__(self) -> None:
        self.prefixes: set[int] = set()

    def automatic(self, blocks: Sequence[Block]) -> tuple[int, int]:
        """Tokens read and written where every prefix is cached, as at OpenAI."""
        prefixes = _prefixes(blocks)
        known = max((size for key, size in prefixes if key in self.prefixes), default=0)
        self.prefixes.update(key for key, _ in prefixes)
        read, whole = (_in_steps(size) for size in (known, prefixes[-1][1]))
        return read, whole - read

    def at_marks(self, blocks: Sequence[Block]) -> tuple[int, int]:
        """The same where only a marked block ends an entry, as at Anthropic."""
        prefixes = _prefixes(blocks)
        marks = [
            place
            for place, block in enumerate(blocks)
            if block.is_marked and prefixes[place][1] >= SHORTEST
        ]
        if not marks:
            return 0, 0
        near = (entry for mark in marks for entry in prefixes[max(0, mark - LOOK_BACK) : mark + 1])
        read = max((size for key, size in near if key in self.prefixes), default=0)
        self.prefixes.update(prefixes[mark][0] for mark in marks)
        return read, prefixes[marks[-1]][1] - read


def _prefixes(blocks: Sequence[Block]) -> list[tuple[int, int]]:
    """The hash and the size of the prompt up to the end of each block."""

    def extended(prefix: tuple[int, int], block: Block) -> tuple[int, int]:
        return hash((prefix[0], block)), prefix[1] + block.tokens

    return list(accumulate(blocks, extended, initial=(0, 0)))[1:]


def _in_steps(tokens: int) -> int:
    return tokens - tokens % OPENAI_STEP if tokens >= SHORTEST else 0
