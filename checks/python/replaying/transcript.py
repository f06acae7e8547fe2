"""Reads a transcript as the calls that its agent made."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import binary
from upstream import Call, Json, Reply
from upstream.api import text_of

UNLIMITED = "100000000"


@dataclass
class Step:
    """One call of the model: the OpenAI Chat messages that were new in it, and its reply."""

    new: list[Json]
    reply: Reply


@dataclass
class Transcript:
    name: str
    is_claude_code: bool
    steps: list[Step]

    @property
    def tools(self) -> list[str]:
        return sorted({call.name for step in self.steps for call in step.reply.calls})


def read(path: Path) -> Transcript:
    """Reads a Claude Code log, or anything else that `ctxmem fit` gives as OpenAI Chat messages."""
    messages = json.loads(binary.run("fit", str(path.resolve()), "--budget", UNLIMITED))
    if not isinstance(messages, list) or not all("role" in message for message in messages):
        raise ValueError("it is neither a log nor an array of OpenAI Chat messages")
    logged = _logged_replies(path)
    thinking = _thinking(logged)
    steps, new = [], []
    for is_reply, group in groupby(messages, key=lambda message: message["role"] == "assistant"):
        if not is_reply:
            new = list(group)
        elif new:
            steps.append(Step(new, _reply(list(group), thinking)))
    if not steps:
        raise ValueError("it has no reply of a model")
    return Transcript(path.name, bool(logged), steps)


def _reply(messages: list[Json], thinking: dict[str, list[str]]) -> Reply:
    text = "\n".join(text_of(message.get("content")) for message in messages).strip()
    calls = [
        Call(call["function"]["name"], json.loads(call["function"]["arguments"]), call["id"])
        for message in messages
        for call in message.get("tool_calls") or []
    ]
    thoughts = thinking.get(calls[0].id if calls else text)
    # No API takes an empty message back.
    return Reply(thoughts.pop(0) if thoughts else "", text or ("" if calls else "."), calls)


def _logged_replies(path: Path) -> list[list[Json]]:
    """The blocks of each reply in a Claude Code log, which spreads them over several lines."""
    replies: dict[str, list[Json]] = defaultdict(list)
    for line in path.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict) and record.get("type") == "assistant" and "message" in record:
            replies[record["message"].get("id", line)] += record["message"]["content"]
    return list(replies.values())


def _thinking(replies: list[list[Json]]) -> dict[str, list[str]]:
    """The thinking that `fit` leaves out, by its reply's first call or else by its text."""
    found: dict[str, list[str]] = defaultdict(list)
    for blocks in replies:
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text").strip()
        thought = "\n".join(block["thinking"] for block in blocks if block["type"] == "thinking")
        found[calls[0] if calls else text].append(thought)
    return found
