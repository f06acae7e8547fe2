"""Fitting a conversation into a budget."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _calls, _json, _native
from ._context import Context
from ._json import Transcript
from ._settings import Settings, Tokens

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Fitter:
    """One conversation, fitted again as it grows. It gives the context that `fit` would, with less work.

    Threads may share one: its calls take turns.
    """

    def __init__(self, budget: Tokens | None = None, **settings: Unpack[Settings]) -> None:
        self._native = _native.Fitter(*_calls.arguments({"budget": budget, **settings}))

    def push(self, message: object) -> None:
        """Appends a message: a dict, or an SDK's own object."""
        self.extend([message])

    def extend(self, messages: Iterable[Any]) -> None:
        """Appends messages. If one cannot be read, none is added."""
        self._native.extend(_json.dumps(messages))

    def update(self, messages: Transcript) -> None:
        """Takes the whole conversation again, and keeps the work done for the part that has not changed."""
        self._native.update(_json.transcript(messages))

    def set_state(self, state: str) -> None:
        """Replaces the working state, which every context starts with."""
        self._native.set_state(state)

    def __len__(self) -> int:
        return self._native.count()

    def fit(self, query: str | None = None) -> Context:
        """The context, with `query` as a last user message that is not kept."""
        return Context(*_calls.run(self._native.fit, query))

    async def afit(self, query: str | None = None) -> Context:
        """`fit`, in a thread."""
        return await _calls.in_thread(lambda: self.fit(query))

    def expand(self, handle: str) -> str:
        """The exact original behind a handle from a context or a receipt."""
        return self._native.expand(handle)

    def run_tool(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """The result of a model's call to one of the `lookup_tools`. A mistake of the model's is a result too."""
        return self._native.run_tool(
            name, arguments if isinstance(arguments, str) else _json.dumps(arguments)
        )


def fit(
    messages: Transcript,
    budget: Tokens | None = None,
    *,
    query: str | None = None,
    **settings: Unpack[Settings],
) -> Context:
    """Fits `messages` into `budget` tokens.

    They are OpenAI or Anthropic messages, as dicts or the SDKs' own objects; or a whole request; or the
    `Path`, text or bytes of any file that the command reads. `query` is appended as a user message.
    """
    fitter = Fitter(budget, **settings)
    fitter.update(messages)
    return fitter.fit(query)


async def afit(
    messages: Transcript,
    budget: Tokens | None = None,
    *,
    query: str | None = None,
    **settings: Unpack[Settings],
) -> Context:
    """`fit`, in a thread. The summariser may be async."""
    # The caller's list may change as soon as this waits.
    copy = _json.transcript(messages)
    return await _calls.in_thread(lambda: fit(copy, budget, query=query, **settings))


def expand(
    messages: Transcript, handle: str, *, chat: int | str | None = None, format: str | None = None
) -> str:
    """The exact original behind a handle, from the messages that were fitted."""
    fitter = Fitter(1, chat=chat, format=format)
    fitter.update(messages)
    return fitter.expand(handle)


def lookup_tools(format: Literal["openai", "responses", "anthropic"] = "openai") -> list[Any]:
    """The definitions of `ctxmem_search` and `ctxmem_expand`. `Fitter.run_tool` answers their calls."""
    tools: list[Any] = json.loads(_native.lookup_tools(format))
    return tools
