"""Reads back through the API all that each user can see."""

import json
from collections.abc import Iterator, Sequence

import httpx

from upstream import Json

from .traffic import COMMON_WORD, marker_of
from .verify import Stored

PAGE = 500


def read(server: str, users: Sequence[str]) -> dict[str, Stored]:
    with httpx.Client(base_url=f"{server}/api", timeout=120, trust_env=False) as http:
        return {user: _of_user(http, user, users[n - 1]) for n, user in enumerate(users)}


def _of_user(http: httpx.Client, user: str, neighbour: str) -> Stored:
    def items(path: str, **query: str) -> Iterator[Json]:
        offset = 0
        while offset is not None:
            paging: Json = {"user": user, "offset": offset, "limit": PAGE}
            page = http.get(path, params={**query, **paging}).raise_for_status().json()
            yield from page["items"]
            offset = page["next_offset"]

    names = [conversation["name"] for conversation in items("/history")]
    logs = {name: [message["text"] for message in items(f"/history/{name}")] for name in names}
    memories = [*items("/memories", history="true"), *items("/memories", q=marker_of(neighbour))]
    found = [*items("/search", q=COMMON_WORD), *items("/search", q=marker_of(neighbour))]
    return Stored(logs, json.dumps(memories), "\n".join(passage["text"] for passage in found))
