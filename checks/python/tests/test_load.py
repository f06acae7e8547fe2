"""A short run of the load check, and proof that its verifier finds each fault."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest

import load
from loading.traffic import Speaker
from loading.verify import NO_REPLY, Acknowledged, Seen, Stored, faults

POSTGRES = os.environ.get("CTXMEM_TEST_POSTGRES", "")
ANA = Speaker(0, "proxy", "ana", "main", streams=False)
BO, BO_AGAIN = (Speaker(n, "chat", "bo", "main", streams=False) for n in (1, 2))


@pytest.mark.skipif(not POSTGRES, reason="CTXMEM_TEST_POSTGRES is not set")
def test_nothing_is_lost_when_one_of_two_servers_is_killed() -> None:
    chosen = load.options(["--turns", "8", "--budget", "1000", "--failover-only"])
    report = load.measure(POSTGRES, chosen)["failover"]
    assert report["first_faults"] == []
    assert report["turns"] == 64 * 8
    assert list(report["failed_attempts"]) == ["connection lost"]


@dataclass
class Evidence:
    acknowledged: list[Acknowledged]
    stored: dict[str, Stored]
    seen: list[Seen]

    def log(self, user: str) -> list[str]:
        return self.stored[user].conversations["main"]

    def reorder(self, user: str, *places: int) -> None:
        self.log(user)[:] = [self.log(user)[place] for place in places]

    def kinds(self) -> set[str]:
        return {fault.kind for fault in faults(self.acknowledged, self.stored, self.seen)}


def sound() -> Evidence:
    """Ana's two turns through the proxy; then Bo's two clients at once, and the first again."""
    times = [(ANA, 0, 0), (ANA, 1, 2), (BO, 0, 4), (BO_AGAIN, 0, 4), (BO, 1, 6)]
    turns = [
        Acknowledged(who, turn, f"Answer 1 to c{who.number} t{turn}.", start, start + 1)
        for who, turn, start in times
    ]
    texts = [text for done in turns for text in (done.message, str(done.reply))]
    stored = {
        "ana": Stored({"main": texts[:3]}, ANA.marker, ANA.marker),
        "bo": Stored({"main": texts[4:]}, BO.marker, BO.marker),
    }
    seen = [Seen(who.number, turn, frozenset([who.marker])) for who, turn, _ in times]
    return Evidence(turns, stored, seen)


def test_turns_that_overlapped_may_stand_in_either_order() -> None:
    evidence = sound()
    assert evidence.kinds() == set()
    evidence.reorder("bo", 2, 3, 0, 1, 4, 5)
    assert evidence.kinds() == set()


@pytest.mark.parametrize(
    ("attempts", "stored", "kinds"),
    [
        (2, [BO.message(0), NO_REPLY], set()),
        (1, [BO.message(0), NO_REPLY], {"misanswered"}),
        (2, [BO.message(0)], {"misanswered"}),
        (2, [], {"lost"}),
        (2, [BO.message(0), NO_REPLY] * 2, {"doubled"}),
    ],
)
def test_a_turn_that_broke_off_was_retried_and_is_stored_once(
    attempts: int, stored: list[str], kinds: set[str]
) -> None:
    evidence = sound()
    evidence.acknowledged[2] = replace(evidence.acknowledged[2], reply=None, attempts=attempts)
    evidence.log("bo")[:2] = stored
    assert evidence.kinds() == kinds


BOTH = f"{ANA.marker} {BO.marker.upper()}"
DAMAGE: dict[str, tuple[str, Callable[[Evidence], object]]] = {
    "the newest message": ("lost", lambda e: e.reorder("ana", 0, 1)),
    "a reply that was sent back": ("lost", lambda e: e.reorder("ana", 0, 2)),
    "the last reply of a chat": ("lost", lambda e: e.log("bo").pop()),
    "a conversation": ("lost", lambda e: e.stored["bo"].conversations.clear()),
    "the memories": ("lost", lambda e: setattr(e.stored["ana"], "memories", "")),
    "a request to the model": ("lost", lambda e: e.seen.pop()),
    "a message": ("doubled", lambda e: e.reorder("ana", 0, 1, 2, 2)),
    "a reply": ("doubled", lambda e: e.reorder("bo", 0, 1, 2, 3, 4, 5, 5)),
    "a reply before its message": ("out_of_order", lambda e: e.reorder("ana", 1, 0, 2)),
    "a turn inside another": ("out_of_order", lambda e: e.reorder("bo", 0, 2, 3, 1, 4, 5)),
    "one client's turns": ("out_of_order", lambda e: e.reorder("bo", 4, 5, 0, 1, 2, 3)),
    "two clients' turns": ("out_of_order", lambda e: e.reorder("bo", 0, 1, 4, 5, 2, 3)),
    "a second answer": ("unexpected", lambda e: e.log("bo").append("Answer 2 to c1 t1.")),
    "a fork": ("unexpected", lambda e: e.stored["ana"].conversations.update(fork=e.log("ana"))),
    "a refusal": ("unexpected", lambda e: e.seen.append(e.seen[0]._replace(refusal="invalid"))),
    "into a history": ("leaked", lambda e: e.log("ana").append(BO.message(0))),
    "into memories": ("leaked", lambda e: setattr(e.stored["ana"], "memories", BOTH)),
    "into a search": ("leaked", lambda e: setattr(e.stored["bo"], "found", BOTH)),
    "into a context": ("leaked", lambda e: e.seen.append(Seen(0, 1, frozenset([BO.marker])))),
    "a reply to another message": (
        "misanswered",
        lambda e: e.acknowledged.append(replace(e.acknowledged.pop(1), reply="Answer 3 to c1 t1.")),
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_the_verifier_finds(name: str) -> None:
    evidence, (kind, damage) = sound(), DAMAGE[name]
    damage(evidence)
    assert kind in evidence.kinds()
