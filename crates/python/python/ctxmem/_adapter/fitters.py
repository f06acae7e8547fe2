"""The fitters of one adapter, which may serve many conversations at once."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from .. import Context, Fitter, lookup_tools
from .entries import Json

if TYPE_CHECKING:
    from .. import Settings

# A conversation whose fitter has gone is counted, indexed and summarised again.
MAX_IDLE_FITTERS = 64


@dataclass(frozen=True)
class Body:
    """A whole request, and so all that a fit or a lookup may draw on."""

    format: Literal["openai-chat", "openai-responses", "anthropic"]
    fields: Json
    messages: list[Any]

    def json(self) -> Json:
        field = "input" if self.format == "openai-responses" else "messages"
        return {**self.fields, field: self.messages}

    def is_continued_by(self, other: Body) -> bool:
        """Whether `other` opens with most of this dialogue. The system prompt may have changed."""
        if (self.format, self.fields.get("model")) != (other.format, other.fields.get("model")):
            return False
        start = 1 if self.messages and self.messages[0].get("role") == "system" else 0
        end = (start + len(self.messages)) // 2 + 1
        return self.messages[start:end] == other.messages[start:end]


class Fitters:
    """Fits requests, and reuses the work done for the earlier ones of the same conversation.

    A fitter is only a cache. It serves one call at a time, and gets that call's whole history
    first, so nothing of one conversation can reach another.
    """

    def __init__(
        self,
        budget: int | str | None,
        offers_lookups: bool,
        on_fit: Callable[[Context], object] | None,
        settings: Settings,
    ) -> None:
        self._budget, self._on_fit = budget, on_fit
        self._settings: dict[str, Any] = {"handles": "auto", **settings}
        self._idle: list[tuple[Body, Fitter]] = []
        self._lock = threading.Lock()
        # Each has a name, a description and parameters.
        self.lookups: list[Json] = [t["function"] for t in lookup_tools() if offers_lookups]
        # Bad settings fail here, and not in the middle of a run.
        Fitter(budget, **self._settings)

    def fit(self, body: Body) -> Context:
        with self._borrowed(body) as fitter:
            fitter.update(body.json())
            return self._reported(fitter.fit())

    async def afit(self, body: Body) -> Context:
        with self._borrowed(body) as fitter:
            await asyncio.to_thread(fitter.update, body.json())
            return self._reported(await fitter.afit())

    def run_tool(self, body: Body, name: str, arguments: Json | str) -> str:
        """Answers a lookup from `body`. A bad call is answered too, so the model can correct it."""
        with self._borrowed(body) as fitter:
            fitter.update(body.json())
            return fitter.run_tool(name, arguments)

    def _reported(self, context: Context) -> Context:
        if self._on_fit is not None:
            self._on_fit(context)
        return context

    @contextmanager
    def _borrowed(self, body: Body) -> Iterator[Fitter]:
        """After an error or a cancellation the fitter is dropped, since it may still be at work."""
        fitter = self._take(body)
        if fitter is None:
            fitter = Fitter(self._budget, **{**self._settings, "format": body.format})
        yield fitter
        with self._lock:
            self._idle.insert(0, (body, fitter))
            del self._idle[MAX_IDLE_FITTERS:]

    def _take(self, body: Body) -> Fitter | None:
        with self._lock:
            matches = [at for at, (old, _) in enumerate(self._idle) if old.is_continued_by(body)]
            if not matches:
                return None
            return self._idle.pop(max(matches, key=lambda at: len(self._idle[at][0].messages)))[1]
