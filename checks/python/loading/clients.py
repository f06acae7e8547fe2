"""Clients that send their turns one after another, and go to the next server when one is lost."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import aiohttp

from upstream import Json

from .traffic import Speaker
from .verify import Acknowledged

MODEL = "gpt-5"
MOST_ATTEMPTS = 8
# In the 409 that a retry gets once another client has gone on with the conversation.
BROKEN_OFF = "the message is stored"
PATIENCE = aiohttp.ClientTimeout(total=120)


class Unanswered(Exception):
    pass


@dataclass
class Run:
    servers: Sequence[str]
    turns: int
    # Called with the number of turns so far, after each.
    on_acknowledged: Callable[[int], None] = lambda _: None
    acknowledged: list[Acknowledged] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    seconds: float = 0

    async def drive(self, speakers: Sequence[Speaker]) -> None:
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector, timeout=PATIENCE) as http:
            start = time.perf_counter()
            await asyncio.gather(*(self._speak(http, speaker) for speaker in speakers))
            self.seconds = time.perf_counter() - start

    async def _speak(self, http: aiohttp.ClientSession, speaker: Speaker) -> None:
        history: list[Json] = []
        alive = list(self.servers)
        for turn in range(self.turns):
            history.append({"role": "user", "content": speaker.message(turn)})
            start = time.perf_counter()
            reply, attempts = await self._until_answered(http, alive, speaker, turn, history)
            history.append({"role": "assistant", "content": reply})
            done = Acknowledged(speaker, turn, reply, start, time.perf_counter(), attempts)
            self.acknowledged.append(done)
            self.on_acknowledged(len(self.acknowledged))

    async def _until_answered(
        self,
        http: aiohttp.ClientSession,
        alive: list[str],
        speaker: Speaker,
        turn: int,
        history: list[Json],
    ) -> tuple[str | None, int]:
        for attempt in range(MOST_ATTEMPTS):
            # No session is sticky: each turn goes to another server than the one before.
            server = alive[(speaker.number + turn + attempt) % len(alive)]
            try:
                if speaker.route == "proxy":
                    return await _complete(http, server, speaker, history), attempt + 1
                return await _chat(http, server, speaker, turn), attempt + 1
            except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
                self.failures["connection lost"] += 1
                if len(alive) > 1:
                    alive.remove(server)
            except (Unanswered, TimeoutError) as cause:
                if BROKEN_OFF in str(cause):
                    return None, attempt + 1
                self.failures[str(cause) or "timeout"] += 1
                await asyncio.sleep(0.1 * 2**attempt)
        raise Unanswered(f"client {speaker.number} gave up at turn {turn}: {dict(self.failures)}")


async def _complete(
    http: aiohttp.ClientSession, server: str, speaker: Speaker, history: list[Json]
) -> str:
    headers = {"x-ctxmem-user": speaker.user, "x-ctxmem-conversation": speaker.conversation}
    body = {"model": MODEL, "messages": history, "stream": speaker.streams}
    text = await _post(http, f"{server}/v1/chat/completions", headers, body)
    if not speaker.streams:
        return json.loads(text)["choices"][0]["message"]["content"]
    *chunks, (_, last) = _events(text)
    if last != "[DONE]":
        raise Unanswered(f"a stream ended with {last}")
    return "".join(json.loads(data)["choices"][0]["delta"].get("content", "") for _, data in chunks)


async def _chat(http: aiohttp.ClientSession, server: str, speaker: Speaker, turn: int) -> str:
    body = {
        "conversation": speaker.conversation,
        "id": f"{speaker.number}-{turn}",
        "message": speaker.message(turn),
        "stream": speaker.streams,
    }
    text = await _post(http, f"{server}/api/chat", {"x-ctxmem-user": speaker.user}, body)
    if speaker.streams:
        name, text = _events(text)[-1]
        if name != "done":
            raise Unanswered(f"a stream ended with {name}: {text}")
    return json.loads(text)["reply"]


async def _post(http: aiohttp.ClientSession, url: str, headers: dict[str, str], body: Json) -> str:
    async with http.post(url, headers=headers, json=body) as response:
        text = await response.text()
    if response.status != 200:
        raise Unanswered(f"{response.status}: {text}")
    return text


def _events(stream: str) -> list[tuple[str, str]]:
    """The name and data of each event. Both servers write an event's data on one line."""
    events = (
        {name: value.strip() for name, _, value in (row.partition(":") for row in rows.split("\n"))}
        for rows in stream.split("\n\n")
    )
    found = [(event.get("event", ""), event["data"]) for event in events if "data" in event]
    if not found:
        raise Unanswered("a stream was empty")
    return found
