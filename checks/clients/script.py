"""One session: what the user types, and what the model does. No model is involved."""

import json
import re
from collections.abc import Generator, Iterable

from project import finding
from upstream import Call, Exchange, Reply

TASKS = ["Read the build logs.", "Read the remaining logs."]
SUMMARY = "The first logs are read."
DONE = "All read."
# Enough to pass the budget that `wrap` chooses.
ROUNDS = 22
HANDLE = re.compile(r"\bm\d+\.[a-z]{3}\b")

CLAUDE = ["--allowedTools=Bash,mcp__ctxmem__expand", "-p"]
CODEX = ["exec", "--sandbox=danger-full-access"]
# The arguments of each launch: a long turn, a compaction and a short turn, and another long turn.
LAUNCHES = {
    "claude": [
        [*CLAUDE, TASKS[0]],
        ["-c", *CLAUDE, "/compact"],
        ["-c", *CLAUDE, "Wait."],
        ["-c", *CLAUDE, TASKS[1]],
    ],
    "codex": [
        [*CODEX, TASKS[0]],
        [*CODEX, "-c", "model_auto_compact_token_limit=1000", "resume", "--last", "Wait."],
        [*CODEX, "resume", "--last", TASKS[1]],
    ],
}

Turn = Generator[Reply, Exchange, None]


def is_compaction(exchange: Exchange) -> bool:
    metadata = json.loads(exchange.headers.get("x-codex-turn-metadata", "{}"))
    kind = metadata.get("request_kind") or exchange.headers.get("x-claude-code-request-class")
    return kind == "compaction"


class Script:
    """The model. It plays one turn, and answers whatever else comes with a word."""

    def __init__(self, client: str) -> None:
        self.client = client
        self._turn: Turn | None = None
        self._has_begun = False

    def play(self, turn: Turn) -> None:
        self._turn, self._has_begun = turn, False

    def __call__(self, exchange: Exchange) -> Reply:
        if is_compaction(exchange):
            return Reply(text=f"<summary>{SUMMARY}</summary>")
        if self._turn is None or not exchange.tools:
            return Reply(text="Noted.")
        try:
            if self._has_begun:
                return self._turn.send(exchange)
            self._has_begun = True
            return next(self._turn)
        except StopIteration:
            self._turn = None
            return Reply(text=DONE)

    def read(self, number: int) -> Call:
        command, call_id = f"cat {number}.log", f"call_log{number}"
        if self.client == "claude":
            return Call("Bash", {"command": command}, call_id)
        code = f"text((await tools.exec_command({{cmd: '{command}'}})).output)"
        return Call("exec", {"input": code}, call_id)

    def reading(self, numbers: Iterable[int]) -> Turn:
        for number in numbers:
            yield Reply(thinking=f"Log {number} is next.", calls=[self.read(number)])

    def first_turn(self, looks_up: bool) -> Turn:
        """Reads, opens log 1 by itself and log 2 beside a call of the client's, and reads on."""
        yield from self.reading(range(ROUNDS))
        beside = []
        if looks_up:
            first, second = (yield from self.search(1)), (yield from self.search(2))
            yield Reply(thinking="I need it whole.", calls=[expand(first)])
            beside = [expand(second)]
        yield from self.reading([ROUNDS])
        yield Reply(thinking="Two at once.", calls=[*beside, self.read(ROUNDS + 1)])
        yield from self.reading([ROUNDS + 2])

    def second_turn(self) -> Turn:
        """Says much as it reads, so that whole turns have to go and not only their results."""
        for number in range(ROUNDS + 3, 2 * ROUNDS + 3):
            yield Reply(text=f"Log {number} follows. " * 400, calls=[self.read(number)])

    def search(self, number: int) -> Generator[Reply, Exchange, str]:
        """Gives the handle of a log."""
        call = Call("ctxmem_search", {"query": finding(number).split()[0]})
        exchange = yield Reply(thinking="It was put aside.", text="Searching.", calls=[call])
        return str(HANDLE.findall(result_of(call, exchange))[0])

    def mcp_turn(self) -> Turn:
        """Reads, and opens log 1 with the client's own MCP tool."""
        yield from self.reading(range(ROUNDS))
        arguments = {"handle": (yield from self.search(1)), "search": "revision"}
        if self.client == "claude":
            call = Call("mcp__ctxmem__expand", arguments, "call_mcp")
        else:
            code = f"text(await tools.mcp__ctxmem__expand({json.dumps(arguments)}))"
            call = Call("exec", {"input": code}, "call_mcp")
        yield Reply(calls=[call])


def expand(handle: str) -> Call:
    return Call("ctxmem_expand", {"handle": handle})


def result_of(call: Call, exchange: Exchange) -> str:
    return next(b.text for b in exchange.blocks if b.kind == "result" and b.id == call.id)
