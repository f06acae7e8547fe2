"""The replay's figures are right, on transcripts small enough to work them out."""

import json
from pathlib import Path

import pytest

import replay
from replaying.meter import Meter, Prices
from replaying.transcript import read
from talk import TOOL, prose, question, read_file
from upstream import Block, Exchange, Json

ROUNDS = 40


def claude_code_log(folder: Path) -> Path:
    said: list[tuple[str, Json]] = [("user", {"content": question(0)})]
    for n in range(ROUNDS):
        call = {"type": "tool_use", "id": f"toolu_{n}", "name": TOOL, "input": {"path": f"{n}.txt"}}
        thinking = {"type": "thinking", "thinking": prose(n, 1), "signature": "recorded"}
        result = {
            "type": "tool_result",
            "tool_use_id": call["id"],
            "content": read_file(f"{n}.txt"),
        }
        said += [("assistant", {"id": f"msg_{n}", "content": [part]}) for part in (thinking, call)]
        said.append(("user", {"content": [result]}))
    lines = [
        {
            "type": role,
            "uuid": f"u{n}",
            "parentUuid": f"u{n - 1}" if n else None,
            "sessionId": "s",
            "message": {"role": role, **message},
        }
        for n, (role, message) in enumerate(said)
    ]
    path = folder / "log.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def openai_chat(folder: Path) -> Path:
    roles = ["user", "assistant"] * ROUNDS
    path = folder / "chat.json"
    path.write_text(json.dumps([{"role": r, "content": prose(n, 10)} for n, r in enumerate(roles)]))
    return path


def test_the_meter_counts_the_repeated_prefix_and_the_cost() -> None:
    a, b, c = (Block("user", "text", text) for text in "abc")
    marked = Block("user", "text", "a", is_marked=True)
    meter = Meter(Prices(read=0.1, write=1.25))
    for blocks, read_, written in [([marked], 0, 100), ([a, b], 100, 100), ([a, c, b], 100, 0)]:
        usage: Json = {"tokens": 100 * len(blocks), "cache_read": read_, "cache_written": written}
        meter.add(Exchange("", {}, b"", blocks=blocks, **usage))
    assert (meter.totals.tokens, meter.totals.breaks) == (600, 1)
    assert meter.totals.repeated == pytest.approx(0 + 100 + 100)
    assert meter.totals.cost == pytest.approx(125 + (10 + 125) + (10 + 200))


def test_a_log_is_replayed_with_its_thinking(tmp_path: Path) -> None:
    transcript = read(claude_code_log(tmp_path))
    assert transcript.is_claude_code
    assert [s.reply.thinking for s in transcript.steps] == [prose(n, 1) for n in range(ROUNDS)]


def test_the_three_arms_differ_as_they_should(tmp_path: Path) -> None:
    files = [str(claude_code_log(tmp_path)), str(openai_chat(tmp_path))]
    report = replay.measure(replay.options([*files, "--budget", "5000"]))
    assert [file["api"] for file in report["files"]] == ["anthropic", "openai"]
    for file in report["files"]:
        unmanaged, truncate, managed = file["arms"].values()
        assert unmanaged["calls"] == truncate["calls"] == managed["calls"] == ROUNDS
        assert unmanaged["breaks"] == 0
        all_but_the_last = unmanaged["tokens"] - unmanaged["largest"]
        assert unmanaged["repeated"] == pytest.approx(all_but_the_last, abs=ROUNDS)
        assert max(truncate["largest"], managed["largest"]) <= 5000 < unmanaged["largest"]
        assert managed["prefix_share"] > truncate["prefix_share"]
    assert str(tmp_path) not in json.dumps(report) and "harbour" not in json.dumps(report)
