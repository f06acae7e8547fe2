"""Who says what. Every message names its client and its turn, and holds its user's marker."""

import random
import re
from dataclasses import dataclass
from typing import Literal

Route = Literal["proxy", "chat"]

MARKER = re.compile(r"\bzq[b-x]{8}k\b", re.IGNORECASE)
TAG = re.compile(r"\[c(\d+) t(\d+)\]")
COMMON_WORD = "ledger"
WORDS = "orchard lantern gravel meadow kettle timber canvas valley copper willow market bridge"


@dataclass(frozen=True)
class Speaker:
    number: int
    route: Route
    user: str
    conversation: str
    streams: bool

    @property
    def marker(self) -> str:
        return marker_of(self.user)

    def message(self, turn: int) -> str:
        fact = f"I like {self.marker.capitalize()} tea. " if turn % 10 == 0 else ""
        note = f"Note [c{self.number} t{turn}] for the {COMMON_WORD} of {self.marker}."
        return f"{fact}{note} {prose((self.user, self.number, turn))}"


def marker_of(user: str) -> str:
    return f"zq{''.join(random.Random(user).choices('bcdfghjklmnpqrstvwx', k=8))}k"


def prose(seed: object) -> str:
    chance = random.Random(str(seed))
    sentences = (" ".join(chance.choices(WORDS.split(), k=12)) for _ in range(5))
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def separate(count: int, route: Route, run: str) -> list[Speaker]:
    """Clients that each have a user of their own."""
    return [Speaker(n, route, f"{run}-{n}", "main", streams=False) for n in range(count)]


def mixed(count: int) -> list[Speaker]:
    """In each eight: two alone, four that share two users, and two that share a conversation.

    Users' names begin alike, and their conversations have the same names.
    """
    eight: list[tuple[Route, str, str]] = [
        ("proxy", "", "main"),
        ("chat", "1", "main"),
        ("proxy", "%", "main"),
        ("proxy", "%", "side"),
        ("proxy", "_", "main"),
        ("chat", "_", "side"),
        ("chat", "x", "main"),
        ("chat", "x", "main"),
    ]
    return [
        Speaker(n, route, f"u{n // 8}.{suffix}", conversation, streams=(n + n // 8) % 2 == 1)
        for n in range(count)
        for route, suffix, conversation in [eight[n % 8]]
    ]
