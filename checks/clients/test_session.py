"""A long tool loop, lookups and a compaction through `wrap`, with real and recorded clients."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest

import binary
from project import RULE, Project, finding, log
from script import HANDLE, LAUNCHES, ROUNDS, SUMMARY, TASKS, Script, is_compaction
from upstream import Exchange, Upstream

CLIENTS = list(LAUNCHES)
LOOKUP_TOOLS = {"ctxmem_search", "ctxmem_expand"}


@dataclass
class Session:
    """What reached the model in the two long turns, and between them."""

    first: list[Exchange]
    compaction: Exchange
    second: list[Exchange]


def launch(project: Project, upstream: Upstream, client: str, *arguments: str) -> list[Exchange]:
    start = len(upstream.exchanges)
    done = project.wrap("--upstream", upstream.url, client, *arguments)
    assert upstream.refusals == []
    assert done.returncode == 0, done.stdout + done.stderr
    return [exchange for exchange in upstream.exchanges[start:] if exchange.blocks]


@pytest.fixture(
    scope="module",
    params=[
        *(pytest.param((client, False), id=f"recorded-{client}") for client in CLIENTS),
        *(pytest.param((client, True), id=client, marks=pytest.mark.real) for client in CLIENTS),
    ],
)
def session(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Session]:
    client, is_real = request.param
    project, script = Project(tmp_path_factory.mktemp("home")), Script(client)
    (project.install_real if is_real else project.install_recorded)(client)
    opening, *between, closing = LAUNCHES[client]
    with Upstream(script) as upstream:
        script.play(script.first_turn(looks_up=True))
        first = launch(project, upstream, client, *opening)
        sent = [each for args in between for each in launch(project, upstream, client, *args)]
        (compaction,) = filter(is_compaction, sent)
        script.play(script.second_turn())
        yield Session(first, compaction, launch(project, upstream, client, *closing))


def test_a_long_loop_is_cut_and_keeps_the_task_and_the_instructions(session: Session) -> None:
    assert log(0) not in session.first[ROUNDS].text
    for exchange in session.first:
        assert TASKS[0] in exchange.text
        assert exchange.text.count(RULE) == 1
    # The room for the history, and a step of that for the instructions.
    assert max(each.tokens for each in session.first) < session.first[0].tokens + 56_000


def test_the_tools_never_change_and_open_every_handle(session: Session) -> None:
    assert HANDLE.search(session.first[ROUNDS].text)
    for exchange in session.first:
        assert exchange.tools == session.first[0].tools
    assert LOOKUP_TOOLS <= set(session.first[0].tools)


def test_the_cache_breaks_only_at_a_compaction(session: Session) -> None:
    steps = list(pairwise(session.first))
    rewritten = [new for old, new in steps if new.blocks[: len(old.blocks)] != old.blocks]
    assert 1 <= len(rewritten) <= 2
    assert all(new.tokens < old.tokens for old, new in steps if new in rewritten)


def test_what_was_looked_up_stays_for_the_turn(session: Session) -> None:
    assert finding(1) not in session.first[ROUNDS].text
    assert [log(1) in exchange.text for exchange in session.first[-5:]] == [False] + [True] * 4
    assert [log(2) in exchange.text for exchange in session.first[-5:]] == [False] * 3 + [True] * 2
    # Only a compaction, which shrinks the prompt, may make thinking stale. A lookup never does.
    grown = [(old, new) for old, new in pairwise(session.first[-5:]) if new.tokens > old.tokens]
    assert len(grown) >= 3
    assert all(new.dropped_thinking == old.dropped_thinking for old, new in grown)


def test_the_summariser_sees_the_whole_history(session: Session) -> None:
    assert all(log(number) in session.compaction.text for number in range(ROUNDS + 3))
    assert not LOOKUP_TOOLS & set(session.compaction.tools)


def test_the_instructions_and_the_summary_outlast_a_compaction(session: Session) -> None:
    assert log(ROUNDS + 3) not in session.second[-1].text
    for exchange in session.second:
        assert exchange.text.count(RULE) == 1
        assert SUMMARY in exchange.text
        assert TASKS[1] in exchange.text


@pytest.mark.real
@pytest.mark.parametrize("client", CLIENTS)
def test_mcp_opens_a_handle_of_the_proxy(client: str, tmp_path: Path) -> None:
    project, script = Project(tmp_path), Script(client)
    project.install_real(client)
    added = project.run(client, "mcp", "add", "ctxmem", "--", str(binary.path()), "mcp")
    assert added.returncode == 0, added.stderr
    script.play(script.mcp_turn())
    with Upstream(script) as upstream:
        last = launch(project, upstream, client, *LAUNCHES[client][0])[-1]
    (result,) = [b.text for b in last.blocks if b.kind == "result" and b.id == "call_mcp"]
    assert finding(1) in result


@pytest.mark.real
def test_claude_codes_compaction_is_known_without_wrap(tmp_path: Path) -> None:
    project, script = Project(tmp_path), Script("claude")
    project.install_real("claude")
    script.play(script.reading(range(8)))
    with (
        Upstream(script) as upstream,
        binary.Server("--upstream", upstream.url, "--budget", "30k") as server,
    ):
        project.env["ANTHROPIC_BASE_URL"] = server.url
        sent = []
        for arguments in LAUNCHES["claude"][:2]:
            assert project.run("claude", *arguments).returncode == 0
            sent.append(upstream.exchanges[-1].text)
    assert [log(0) in text for text in sent] == [False, True]
    assert not HANDLE.search(sent[0])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_recording_holds_no_prose_and_no_path(client: str) -> None:
    text = Path(__file__).with_name("recorded").joinpath(f"{client}.jsonl").read_text()
    strings = map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', text))
    words = {
        word for string in strings if " " in string for word in re.findall(r"[a-z]{4,}", string)
    }
    ours = set(re.findall(r"[a-z]{4,}", " ".join([RULE, SUMMARY, *TASKS])))
    tags = {"system", "reminder", "environment", "context", "analysis", "summary", "instructions"}
    assert words <= ours | tags | {"ontents", "request", "kind", "turn", "compaction"}
    assert set(re.findall(r"(?<![<\w])/[\w/.]+", text)) <= {
        "/project/CLAUDE.md",
        "/v1/messages",
        "/v1/responses",
    }
