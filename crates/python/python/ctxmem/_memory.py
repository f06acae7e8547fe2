"""Stored conversations and long-term memory."""

from __future__ import annotations

import builtins
import datetime
import json
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeAlias, TypeVar

from . import _calls, _json, _native
from ._context import Context
from ._settings import Settings, Tokens
from .errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

P = ParamSpec("P")
T = TypeVar("T")
# Results are the JSON objects that the HTTP API gives.
Record: TypeAlias = dict[str, Any]
Metadata: TypeAlias = Mapping[str, str | int | float | bool]
Kind: TypeAlias = Literal["fact", "preference", "rule", "decision"]


class _Default(str):
    """Stands for a `user` that was not given."""

    __slots__ = ()


_DEFAULT = _Default("default")


def _with_user(arguments: dict[str, Any]) -> dict[str, Any]:
    """An id that turned out to be missing must never mean a user whom all such calls share."""
    user = arguments.get("user", _DEFAULT)
    if user is None:
        raise InputError("`user` is None: give a name, or leave it out for the default user")
    return {**arguments, "user": None if user is _DEFAULT else user}


class Memory:
    """What users have said, in the database that the `ctxmem` command uses. Threads may share one.

    `db` is a file, a postgres:// URL or ":memory:", and is opened by the first call. Each call is for one
    `user`, by default the one given here. `learn` is who picks the memories: a sentence scorer, the model in
    OPENAI_MODEL, or nobody. Past `capacity` memories for one user, `policy` evicts. The other settings
    are those of each `context`.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        user: str = _DEFAULT,
        learn: Literal["rules", "model", "off"] = "rules",
        capacity: int | None = None,
        policy: Literal["oldest", "lru", "importance"] | None = None,
        budget: Tokens | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        own = {
            "db": db,
            "user": user,
            "learn": learn,
            "capacity": capacity,
            "policy": policy,
            "budget": budget,
        }
        self._native = _native.Memory(*_calls.arguments(_with_user({**own, **settings})))

    def _call(self, method: str, **arguments: object) -> Any:
        return json.loads(self._native.call(method, _json.dumps(_with_user(arguments))))

    def _one(self, method: str, **arguments: object) -> Record:
        record: Record = self._call(method, **arguments)
        return record

    def add(
        self,
        messages: str | Iterable[Any] | Mapping[str, Any],
        *,
        user: str = _DEFAULT,
        conversation: str | None = None,
        project: str | None = None,
        metadata: Metadata | None = None,
        timezone: str | None = None,
        learn: bool = True,
    ) -> Record:
        """Stores new messages at the end of a conversation, or in a new one, and learns from the user's words.

        A string is one message of the user's. With `learn` false, they are never learned from, nor recalled
        in another conversation. The result has the `conversation` and what was `learned`.
        """
        place = {
            "conversation": conversation,
            "project": project,
            "metadata": metadata,
            "timezone": timezone,
        }
        return self._one("add", messages=messages, user=user, learn=learn, **place)

    def remember(
        self,
        text: str,
        *,
        user: str = _DEFAULT,
        kind: Kind | None = None,
        scope: str | None = None,
        pinned: bool = False,
        importance: float | None = None,
        expires: str | datetime.date | None = None,
        metadata: Metadata | None = None,
        replaces: Iterable[int] | None = None,
    ) -> Record:
        """Remembers a note as it is given, and returns what became of it, with the `memory`."""
        terms = {
            "kind": kind,
            "scope": scope,
            "pinned": pinned,
            "importance": importance,
            "expires": expires,
        }
        return self._one(
            "remember", text=text, user=user, metadata=metadata, replaces=replaces, **terms
        )

    def set_notes(
        self, scope: str, notes: Iterable[Mapping[str, Any]], *, user: str = _DEFAULT
    ) -> None:
        """Makes `notes`, each with `text` and `metadata`, the only memories of a scope such as "project:NAME"."""
        self._call("set_notes", scope=scope, notes=notes, user=user)

    def search(
        self,
        query: str,
        *,
        user: str = _DEFAULT,
        limit: int = 10,
        kind: Kind | None = None,
        scope: str | None = None,
        metadata: Metadata | None = None,
        history: bool = False,
    ) -> builtins.list[Record]:
        """The memories that match, best first, each with its `id`, `text` and `score`."""
        wanted = {"kind": kind, "scope": scope, "metadata": metadata, "history": history}
        return list(self._call("search", query=query, user=user, limit=limit, **wanted))

    def list(
        self,
        *,
        user: str = _DEFAULT,
        offset: int = 0,
        limit: int = 100,
        kind: Kind | None = None,
        scope: str | None = None,
        pinned: bool | None = None,
        metadata: Metadata | None = None,
        history: bool = False,
    ) -> builtins.list[Record]:
        """A page of memories, newest first. `history` includes the superseded and the expired."""
        wanted = {
            "kind": kind,
            "scope": scope,
            "pinned": pinned,
            "metadata": metadata,
            "history": history,
        }
        return list(self._call("list", user=user, offset=offset, limit=limit, **wanted))

    def get(self, id: int, *, user: str = _DEFAULT) -> Record:
        """One memory, with its sources and history."""
        return self._one("get", id=id, user=user)

    def update(
        self,
        id: int,
        text: str | None = None,
        *,
        user: str = _DEFAULT,
        pinned: bool | None = None,
    ) -> Record:
        """Rewords, pins or unpins a memory. The old wording stays in its history."""
        return self._one("update", id=id, text=text, user=user, pinned=pinned)

    def recall(
        self,
        query: str,
        *,
        user: str = _DEFAULT,
        budget: Tokens | None = None,
        conversation: str | None = None,
        project: str | None = None,
        metadata: Metadata | None = None,
        timezone: str | None = None,
    ) -> Record:
        """Memories and dated quotes that bear on a message. Put the result's `text` before that message.

        It has at most `budget` tokens, 1,500 by default. `conversation` is in your prompt already, and is not quoted.
        """
        place = {
            "conversation": conversation,
            "project": project,
            "metadata": metadata,
            "timezone": timezone,
        }
        return self._one("recall", query=query, user=user, budget=budget, **place)

    def context(
        self,
        conversation: str,
        query: str | None = None,
        *,
        user: str = _DEFAULT,
        budget: Tokens | None = None,
        timezone: str | None = None,
        format: Literal["openai", "responses", "anthropic"] = "openai",
    ) -> Context:
        """A stored conversation within the budget, with what memory recalls. `query` ends it, and is not stored."""
        asked = {"conversation": conversation, "query": query, "user": user, "budget": budget}
        arguments = _json.dumps(_with_user({**asked, "timezone": timezone, "format": format}))
        return Context(*_calls.run(self._native.context, arguments))

    def forget(self, id: int, *, user: str = _DEFAULT, purge: bool = False) -> Record:
        """Erases a memory, and hides its words in the stored conversations. `purge` erases them there too."""
        return self._one("forget", id=id, user=user, purge=purge)

    def delete_conversation(self, conversation: str, *, user: str = _DEFAULT) -> Record:
        """Deletes a conversation, and what was learned only from it."""
        return self._one("delete_conversation", conversation=conversation, user=user)

    def delete_user(self, user: str) -> Record:
        """Erases a user, with all their conversations and memories."""
        return self._one("delete_user", user=user)

    def users(self) -> builtins.list[str]:
        """The names of those who have stored anything."""
        return list(self._call("users"))

    def close(self) -> None:
        """Lets go of the database. The next call opens it again."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _awaitable(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]:
    async def call(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await _calls.in_thread(lambda: method(self.sync, *args, **kwargs))

    wraps(method)(call)
    return call


def _constructor(make: Callable[P, Memory]) -> Callable[Concatenate[AsyncMemory, P], None]:
    def init(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> None:
        self.sync = make(*args, **kwargs)

    return init


class AsyncMemory:
    """`Memory` with every call awaited. A call that is cancelled still runs to its end, in its thread."""

    sync: Memory
    __init__ = _constructor(Memory)
    add = _awaitable(Memory.add)
    remember = _awaitable(Memory.remember)
    set_notes = _awaitable(Memory.set_notes)
    search = _awaitable(Memory.search)
    list = _awaitable(Memory.list)
    get = _awaitable(Memory.get)
    update = _awaitable(Memory.update)
    recall = _awaitable(Memory.recall)
    context = _awaitable(Memory.context)
    forget = _awaitable(Memory.forget)
    delete_conversation = _awaitable(Memory.delete_conversation)
    delete_user = _awaitable(Memory.delete_user)
    users = _awaitable(Memory.users)
    close = _awaitable(Memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
