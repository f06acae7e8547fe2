"""The upstream in a process of its own, so that it does not share the clients' interpreter."""

import itertools
import multiprocessing
from multiprocessing.connection import Connection
from typing import Self

from upstream import Exchange, Reply, Upstream

from .traffic import MARKER, TAG, prose
from .verify import Seen


class ModelProcess:
    def __enter__(self) -> Self:
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        self._process = spawning.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self.url: str = self._pipe.recv()
        return self

    def restart(self, delay: float = 0) -> list[Seen]:
        """Gives the requests since the last time, and answers after `delay` seconds from now on."""
        self._pipe.send(delay)
        return self._pipe.recv()

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    seen: list[Seen] = []
    serials, delay = itertools.count(), 0.0

    def model(exchange: Exchange) -> Reply:
        # The serial tells two answers to one message apart.
        client, turn = TAG.findall(exchange.blocks[-1].text)[-1]
        serial = next(serials)
        return Reply(text=f"Answer {serial} to c{client} t{turn}. {prose(serial)}", delay=delay)

    def record(exchange: Exchange) -> None:
        text = exchange.raw.decode()
        tags = TAG.findall(exchange.blocks[-1].text if exchange.blocks else text)
        client, turn = map(int, tags[-1]) if tags else (-1, -1)
        markers = frozenset(marker.lower() for marker in set(MARKER.findall(text)))
        seen.append(Seen(client, turn, markers, exchange.refusal))

    with Upstream(model, record=record) as upstream:
        pipe.send(upstream.url)
        while True:
            try:
                delay = pipe.recv()
            except EOFError:
                return
            pipe.send(seen)
            seen.clear()
            upstream.reset()
