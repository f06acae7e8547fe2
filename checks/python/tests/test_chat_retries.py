"""What the load check meets by chance, in a fixed order: a turn breaks off and is sent again."""

import json
import threading
from collections.abc import Iterator
from http.client import HTTPConnection

import httpx
import pytest

from binary import Server
from loading.clients import BROKEN_OFF
from loading.verify import NO_REPLY
from upstream import Exchange, Json, Reply, Upstream

PATIENCE = 20
FIRST, SECOND = "Where is the ferry?", "When is the tide?"


def echo(exchange: Exchange) -> Reply:
    return Reply(text=f"On: {exchange.blocks[-1].text.splitlines()[-1]}")


def turn(message: str) -> Json:
    return {"conversation": "shared", "id": message, "message": message}


@pytest.fixture
def api(upstream: Upstream) -> Iterator[httpx.Client]:
    """The API after a client has hung up on `FIRST` while the model was answering."""
    asked = threading.Event()

    def never(_: Exchange) -> Reply:
        asked.set()
        return Reply(text="Too late.", gate=threading.Event())

    upstream.model = never
    env = {"OPENAI_BASE_URL": f"{upstream.url}/v1", "OPENAI_MODEL": "gpt-5", "OPENAI_API_KEY": "-"}
    with Server(env=env) as server, httpx.Client(base_url=server.url, timeout=PATIENCE) as http:
        connection = HTTPConnection(http.base_url.host, http.base_url.port)
        headers = {"content-type": "application/json"}
        connection.request("POST", "/api/chat", json.dumps(turn(FIRST)), headers)
        assert asked.wait(PATIENCE)
        connection.close()
        assert upstream.exchanges[0].hung_up.wait(PATIENCE)
        upstream.model = echo
        yield http


def stored(api: httpx.Client) -> list[str]:
    return [item["text"] for item in api.get("/api/history/shared").json()["items"]]


def test_a_retry_finishes_the_turn_once(api: httpx.Client) -> None:
    replies = [api.post("/api/chat", json=turn(FIRST)).json() for _ in range(2)]
    assert [reply["reply"] for reply in replies] == [f"On: {FIRST}"] * 2
    assert [reply["repeated"] for reply in replies] == [False, True]
    assert stored(api) == [FIRST, f"On: {FIRST}"]


def test_a_retry_after_another_turn_is_a_conflict(api: httpx.Client) -> None:
    api.post("/api/chat", json=turn(SECOND)).raise_for_status()
    retried = api.post("/api/chat", json=turn(FIRST))
    assert retried.status_code == 409
    assert BROKEN_OFF in retried.json()["error"]["message"]
    assert stored(api) == [FIRST, NO_REPLY, SECOND, f"On: {SECOND}"]
