"""Calls into the native module that may call the caller's summariser back."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from . import _json
from ._settings import Summariser
from .errors import SettingError

# asyncio and logging are imported where they are used, since a coding agent's hook pays for every import.
if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)
# What the summariser raised that has to end the call, such as KeyboardInterrupt.
_fatal: ContextVar[list[BaseException]] = ContextVar("fatal")


def arguments(settings: Mapping[str, Any]) -> tuple[str, Callable[[str], str] | None]:
    """The settings as JSON, and the summariser if it is a function."""
    rest, summariser = dict(settings), None
    for name in ("summariser", "summarizer"):
        if callable(rest.get(name)):
            summariser = partial(_summarise, rest.pop(name))
    return _json.dumps(rest, SettingError), summariser


def run(call: Callable[..., T], *arguments: object) -> T:
    fatal: list[BaseException] = []
    token = _fatal.set(fatal)
    try:
        return call(*arguments)
    finally:
        _fatal.reset(token)
        if fatal:
            raise fatal[0]


async def in_thread(call: Callable[[], T]) -> T:
    import asyncio

    token = _loop.set(asyncio.get_running_loop())
    try:
        return await asyncio.to_thread(call)
    finally:
        _loop.reset(token)


def _summarise(summariser: Summariser, prompt: str) -> str:
    fatal = _fatal.get()
    if fatal:
        raise fatal[0]
    try:
        reply = summariser(prompt)
    except Exception as cause:
        _log_failure(cause)
        raise
    except BaseException as cause:
        fatal.append(cause)
        raise
    if isinstance(reply, Awaitable):
        reply = _awaited(reply, fatal)
    # A model that refuses gives no text, which is a failed summary and not a fault of the program.
    if not isinstance(reply := reply or "", str):
        fatal.append(
            SettingError(f"the summariser has to return a string, not {type(reply).__name__}")
        )
        raise fatal[0]
    return reply


def _awaited(reply: Awaitable[str], fatal: list[BaseException]) -> str:
    import asyncio

    async def wait() -> str:
        return await reply

    loop = _loop.get()
    if loop is None:
        getattr(reply, "close", lambda: None)()
        fatal.append(SettingError("an async summariser needs an async call, such as afit"))
        raise fatal[0]
    try:
        return asyncio.run_coroutine_threadsafe(wait(), loop).result()
    except Exception as cause:
        _log_failure(cause)
        raise


def _log_failure(cause: Exception) -> None:
    import logging

    logging.getLogger("ctxmem").warning(
        "the summariser failed, so an extractive summary stands in", exc_info=cause
    )
