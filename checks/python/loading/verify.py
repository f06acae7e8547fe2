"""Compares what the clients were told with what was stored and what the model saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .traffic import MARKER, Speaker, marker_of

FAULTS = ("lost", "doubled", "out_of_order", "misanswered", "leaked", "unexpected")
# What the server stores after a message whose turn broke off, if another turn comes first.
NO_REPLY = "[no reply was recorded]"


@dataclass(frozen=True)
class Acknowledged:
    speaker: Speaker
    turn: int
    # None if the answer to a retry was that the message is stored and its turn has broken off.
    reply: str | None
    start: float
    end: float
    attempts: int = 1

    @property
    def message(self) -> str:
        return self.speaker.message(self.turn)

    def __str__(self) -> str:
        return f"turn {self.turn} of client {self.speaker.number}"


class Seen(NamedTuple):
    """A request at the upstream."""

    client: int
    turn: int
    markers: frozenset[str]
    refusal: str | None = None


@dataclass
class Stored:
    """What the API gives one user."""

    conversations: dict[str, list[str]]
    memories: str
    found: str


class Fault(NamedTuple):
    kind: str
    detail: str


def faults(
    acknowledged: Sequence[Acknowledged], stored: Mapping[str, Stored], seen: Sequence[Seen]
) -> list[Fault]:
    turns: dict[str, dict[str, list[Acknowledged]]] = defaultdict(lambda: defaultdict(list))
    for done in acknowledged:
        turns[done.speaker.user][done.speaker.conversation].append(done)
    found = list(_in_contexts(acknowledged, seen))
    for user, conversations in turns.items():
        own = stored[user]
        found += _between_users(user, own)
        for name in own.conversations.keys() - conversations.keys():
            found.append(Fault("unexpected", f"{user} has a conversation {name}"))
        for name, said in conversations.items():
            log = own.conversations.get(name, [])
            found += [*_counted(said, log), *_ordered(said, log)]
    return found


def _counted(turns: Sequence[Acknowledged], log: Sequence[str]) -> Iterator[Fault]:
    broken_off = {(done.message, NO_REPLY) for done in turns if done.reply is None}
    copies = Counter(pair[1] for pair in pairwise(["", *log]) if pair not in broken_off)
    newest = max(turns, key=lambda done: done.turn)
    for done in turns:
        # The proxy stores a reply when the client sends it back.
        is_sent_back = done.speaker.route == "chat" or done is not newest
        expected = [("message", done.message, True)]
        if done.reply is not None:
            expected.append(("reply", done.reply, is_sent_back))
        for what, text, is_due in expected:
            count = copies.pop(text, 0)
            if count == 0 and is_due:
                yield Fault("lost", f"the {what} of {done}")
            elif count > 1:
                yield Fault("doubled", f"the {what} of {done}")
    for text in copies:
        yield Fault("unexpected", f"no client was told of {text[:60]!r}")


def _ordered(turns: Sequence[Acknowledged], log: Sequence[str]) -> Iterator[Fault]:
    places: dict[str | None, int] = {text: place for place, text in enumerate(log)}
    present = [done for done in turns if done.message in places]
    for done in present:
        asked = places[done.message]
        if places.get(done.reply, asked + 1) != asked + 1:
            yield Fault("out_of_order", f"the reply of {done} does not follow its message")
        if done.reply is None and (done.attempts == 1 or log[asked + 1 : asked + 2] != [NO_REPLY]):
            yield Fault("misanswered", f"{done} was refused, though it could have been finished")
        for other in present:
            if done.end <= other.start and places[other.message] < asked:
                yield Fault("out_of_order", f"{other} stands before {done}")


def _between_users(user: str, stored: Stored) -> Iterator[Fault]:
    history = "\n".join(text for log in stored.conversations.values() for text in log)
    places = {"history": history, "memories": stored.memories, "search results": stored.found}
    for place, text in places.items():
        markers = {marker.lower() for marker in MARKER.findall(text)}
        if markers - {marker_of(user)}:
            yield Fault("leaked", f"another's marker is in the {place} of {user}")
        # An empty answer would leak nothing either.
        if marker_of(user) not in markers:
            yield Fault("lost", f"their own marker is not in the {place} of {user}")


def _in_contexts(acknowledged: Sequence[Acknowledged], seen: Sequence[Seen]) -> Iterator[Fault]:
    own = {done.speaker.number: done.speaker.marker for done in acknowledged}
    for request in seen:
        if request.refusal:
            yield Fault("unexpected", f"the upstream refused a request: {request.refusal}")
        if request.markers - {own.get(request.client)}:
            yield Fault("leaked", f"another's marker is in a context of client {request.client}")
    asked = {(request.client, request.turn) for request in seen}
    for done in acknowledged:
        if done.reply is None:
            continue
        if (done.speaker.number, done.turn) not in asked:
            yield Fault("lost", f"the model never saw {done}")
        if f" to c{done.speaker.number} t{done.turn}." not in done.reply:
            yield Fault("misanswered", f"{done} got {done.reply[:60]!r}")
