"""A LangGraph store that keeps its items in ctxmem's database, and ranks them with its search."""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)
from langgraph.store.memory import InMemoryStore

from . import InputError, Memory

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import Settings

__all__ = ["MemoryStore"]

# A note holds 16 KiB, and a character takes up to four bytes.
_NOTE_CHARS = 4000
# So that a word on the border of two notes is whole in one.
_OVERLAP_CHARS = 200
# The database narrows a search by this many labels of a namespace. The rest are compared here.
_INDEXED_LABELS = 8


class MemoryStore(BaseStore):
    """A `BaseStore` in an SQLite file or PostgreSQL, whose `query` needs no embedding model.

    Args:
        db: A file or a PostgreSQL URL, as for `ctxmem.Memory`.
        user: The ctxmem user who owns all the items. Namespaces keep your own users apart.
        fields: The paths in a value that `query` searches, unless `put` names others. By default,
            every string and number.
        **settings: The search settings of `ctxmem.Memory`, such as `embedder`.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        user: str = "langgraph",
        fields: Sequence[str] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._memory = Memory(db, user=user, learn="off", **settings)
        self._fields = fields

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Runs the reads and then the writes, as `InMemoryStore` does. Each write is atomic."""
        ops = list(ops)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        puts = {_scope(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        notes = {scope: self._notes(op) for scope, op in puts.items()}
        for scope, op in puts.items():
            try:
                self._memory.set_notes(scope, notes[scope])
            except InputError as error:
                raise InputError(f"the item {op.key!r} cannot be stored: {error}") from error
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """The same as `batch`, off the event loop."""
        return await asyncio.to_thread(self.batch, list(ops))

    def close(self) -> None:
        """Closes the database."""
        self._memory.close()

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return self._get(_scope(op.namespace, op.key))
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            paths = (c.path for c in op.match_conditions or () if c.match_type == "prefix")
            prefix = tuple(takewhile(lambda label: label != "*", next(paths, ())))
            return _in_memory(self._all(prefix)).batch([op])[0]
        raise ValueError(f"unknown store operation: {type(op).__name__}")

    def _get(self, scope: str) -> Item | None:
        notes = self._memory.list(scope=scope, metadata={"holds_item": True}, limit=1)
        return _item(notes[0]) if notes else None

    def _all(self, prefix: tuple[str, ...]) -> list[Item]:
        """The items that may be under `prefix`, oldest first."""
        metadata = {"holds_item": True, **_prefix_field(prefix)}
        notes = self._memory.list(metadata=metadata, limit=sys.maxsize)
        return sorted(map(_item, reversed(notes)), key=lambda item: item.created_at)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        end = op.offset + op.limit
        found = self._ranked(op.query, op, end) if op.query and end > 0 else []
        if len(found) < end:
            ranked = {(item.namespace, item.key) for item in found}
            rest = _passing(self._all(op.namespace_prefix), op)
            found += [_scored(i, None) for i in rest if (i.namespace, i.key) not in ranked]
        return found[op.offset : end]

    def _ranked(self, query: str, op: SearchOp, wanted: int) -> list[SearchItem]:
        metadata = {"searchable": True, **_prefix_field(op.namespace_prefix)}
        limit = wanted
        while True:
            hits = self._memory.search(query, metadata=metadata, limit=limit)
            best: dict[str, SearchItem] = {}
            for hit in hits:
                if hit["scope"] not in best:
                    item = _item(hit) if hit["metadata"]["holds_item"] else self._get(hit["scope"])
                    if item is not None:
                        best[hit["scope"]] = _scored(item, hit["score"])
            passing = {(item.namespace, item.key) for item in _passing(list(best.values()), op)}
            found = [item for item in best.values() if (item.namespace, item.key) in passing]
            if len(found) >= wanted or len(hits) < limit:
                return found
            limit *= 4

    def _notes(self, op: PutOp) -> list[Any]:
        """An item as notes. Their text is what is searched, and the first one holds its JSON."""
        if op.value is None:
            return []
        now, old = datetime.now(timezone.utc), self._get(_scope(op.namespace, op.key))
        item = Item(
            value=dict(op.value),
            key=op.key,
            namespace=op.namespace,
            created_at=old.created_at if old else now,
            updated_at=now,
        )
        try:
            record = json.dumps(item.dict())
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the value of {op.key!r} is not JSON: {error}") from error
        pieces = _pieces(self._searched_text(item.value, op))
        metadata: dict[str, Any] = {"searchable": bool(pieces), "holds_item": False}
        for depth in range(1, _INDEXED_LABELS + 1):
            metadata |= _prefix_field(op.namespace[:depth])
        # A note must have some text.
        first, *rest = pieces or ["-"]
        notes = [{"text": first, "metadata": {**metadata, "holds_item": True, "item": record}}]
        return notes + [{"text": piece, "metadata": metadata} for piece in rest]

    def _searched_text(self, value: dict[str, Any], op: PutOp) -> str:
        if op.index is False:
            return ""
        paths = self._fields if op.index is None else op.index
        if paths is None or "$" in paths:
            return "\n".join(_leaves(value))
        return "\n".join(text for path in paths for text in get_text_at_path(value, path))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _scope(namespace: tuple[str, ...], key: str) -> str:
    """A project for each item: scopes are indexed, and no conversation recalls another project."""
    return f"project:langgraph-{_digest([namespace, key])}"


def _prefix_field(prefix: tuple[str, ...]) -> dict[str, Any]:
    prefix = prefix[:_INDEXED_LABELS]
    return {f"prefix{len(prefix)}": _digest(prefix)} if prefix else {}


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _pieces(text: str) -> list[str]:
    # JSON can hold a NUL or half a surrogate pair, and a database's text cannot.
    text = text.encode(errors="replace").decode().replace("\0", " ")
    starts = range(0, max(len(text) - _OVERLAP_CHARS, 1), _NOTE_CHARS - _OVERLAP_CHARS)
    pieces = (text[start : start + _NOTE_CHARS].strip() for start in starts)
    return [piece for piece in pieces if piece]


def _item(note: Any) -> Item:
    return Item(**json.loads(note["metadata"]["item"]))


def _scored(item: Item, score: float | None) -> SearchItem:
    return SearchItem(item.namespace, item.key, item.value, item.created_at, item.updated_at, score)


def _in_memory(items: Sequence[Item]) -> InMemoryStore:
    """Filters and namespace patterns are left to LangGraph, so that they mean what they do there."""
    store = InMemoryStore()
    store.batch([PutOp(item.namespace, item.key, item.value) for item in items])
    return store


def _passing(items: Sequence[Item], op: SearchOp) -> list[Item]:
    found = _in_memory(items).search(op.namespace_prefix, filter=op.filter, limit=len(items))
    own = {(item.namespace, item.key): item for item in items}
    return [own[item.namespace, item.key] for item in found]
