"""The OpenAPI document is valid, and describes what every route of /api really takes and gives."""

import re
from collections.abc import Iterator

import pytest
from jsonschema import ValidationError
from openapi_spec_validator import validate

import binary
from binary import Server
from described_api import DescribedApi, events
from talk import RULE, prose
from upstream import Json

TRIP = "trip to 里斯本?"
CALL = {"id": "c1", "type": "function", "function": {"name": "read", "arguments": "{}"}}
TRANSCRIPT: list[Json] = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": f"{RULE} The quince barge is late.", "timestamp": "2025-03-01"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": f"Error: no berth\n{prose('log', 60)}"},
    *({"role": role, "content": prose(n, 8)} for n, role in enumerate(["assistant", "user"] * 15)),
]


@pytest.fixture(scope="module")
def api() -> Iterator[DescribedApi]:
    with Server("--budget", "1500") as server:
        yield DescribedApi(server.url)


def test_the_document_is_valid_and_has_the_routes_of_the_docs(api: DescribedApi) -> None:
    validate(api.document)
    page = (binary.ROOT / "docs/reference/http-api.md").read_text()
    listed = re.findall(r"^\| (?:`(\w+)`, )?`(\w+) (/api/[^`?]+)`", page, re.MULTILINE)
    documented = {(m.lower(), path) for *methods, path in listed for m in methods if m}
    assert documented == {operation for operation in api.operations if "/api/" in operation[1]}


def test_a_response_that_differs_from_the_document_fails(api: DescribedApi) -> None:
    page = api("GET /api/history")
    described = api.document["paths"]["/api/history"]["get"]["responses"]["200"]
    for wrong in [{**page, "items": [7]}, {**page, "surprise": 1}, {}]:
        with pytest.raises(ValidationError):
            api.check(wrong, described["content"]["application/json"]["schema"])


def test_every_route_answers_as_described(api: DescribedApi) -> None:
    for visit in (histories, chats, own_calls, memories, playground):
        visit(api)
    assert api("GET /api/stats")["user"] == "default"
    assert api("GET /api/server")["budget"] == 1500
    assert api("DELETE /api/history/{conversation}", conversation=TRIP)["erased"]
    assert [user["name"] for user in api("GET /api/users")["items"]] == ["default"]
    assert api("GET /api/users/{name}/export", name="default").startswith('{"ctxmem_store":3}')
    assert api("DELETE /api/users/{name}", name="default")["erased"]
    assert api.succeeded == {operation for operation in api.operations if "/api/" in operation[1]}


def histories(api: DescribedApi) -> None:
    api("POST /api/history", {"name": TRIP, "project": "port", "messages": TRANSCRIPT}, 201)
    more = {"messages": [{"role": "assistant", "content": "Ok."}], "expected_length": 34}
    assert api("POST /api/history/{conversation}", more, conversation=TRIP)["messages"] == 35
    assert TRIP in [item["name"] for item in api("GET /api/history", limit=5)["items"]]
    page = api("GET /api/history/{conversation}", conversation=TRIP, offset=1, limit=3)
    assert [item["role"] for item in page["items"]] == ["user", "assistant", "tool"]
    assert page["next_offset"] == 4
    handle = api("GET /api/search", q="quince", conversation=TRIP)["items"][0]["handle"]
    assert "quince" in api("GET /api/expand", handle=handle, conversation=TRIP)["text"]
    assert "berth" in api("GET /api/expand", handle="m4", conversation=TRIP, lines="1")["text"]
    state = {"markdown": "# Goal\n\nBerth the barge\n"}
    api("PUT /api/state/{conversation}", state, conversation=TRIP)
    assert "Berth the barge" in api("GET /api/state/{conversation}", conversation=TRIP)["markdown"]


def chats(api: DescribedApi) -> None:
    said = {"conversation": TRIP, "message": "I live in Porto. Where is the barge?", "id": "1"}
    turn = api("POST /api/chat", said)
    assert turn["learned"] and turn["original_tokens"] > 1500 >= turn["tokens"]
    again = api("POST /api/chat", said)
    assert (again["repeated"], again["reply"]) == (True, turn["reply"])
    streamed = events(api("POST /api/chat", {"message": "I moved to Lisbon.", "stream": True}))
    (first, _), *_, (last, done) = streamed
    assert (first, last, done.keys()) == ("start", "done", turn.keys())
    assert "".join(data["text"] for name, data in streamed if name == "text") == done["reply"]
    listed = api("GET /api/receipts", conversation=TRIP)["items"]
    assert [item["id"] for item in listed] == [turn["receipt"]]
    assert api("GET /api/receipts/{id}", id=turn["receipt"])["reply"] == turn["reply"]
    row = api("GET /api/requests", conversation=TRIP)["items"][0]
    assert api("GET /api/requests/{id}", id=row["id"])["outcome"] == "answered"
    assert api("GET /api/savings")["total"]["requests"] == 0
    fork = api("POST /api/history/{conversation}/fork", {"name": "copy"}, 201, conversation=TRIP)
    assert fork["name"] == "copy"


def own_calls(api: DescribedApi) -> None:
    said = [{"role": "user", "content": "My cello is a Yamaha."}]
    assert api("POST /api/messages", {"conversation": "music", "messages": said})["learned"]
    assert "Yamaha" in api("POST /api/recall", {"query": "Which cello do I play?"})["text"]
    assert api("POST /api/context", {"conversation": "music"})["receipt"]["tokens"] > 0


def memories(api: DescribedApi) -> None:
    old = api("GET /api/memories", q="Porto")["items"][0]
    assert api("GET /api/memories/{id}", id=old["id"])["passages"]
    home = api("POST /api/memories", {"text": "I live in Faro.", "replaces": [old["id"]]}, 201)
    home = home["memory"]
    assert api("GET /api/memories/{id}", id=home["id"])["predecessors"]
    assert len(api("GET /api/memories", history=True, scope="user", kind="fact")["items"]) >= 2
    note = {"text": "Ship on Fridays", "kind": "rule", "importance": 0.9, "expires": "30d"}
    added = api("POST /api/memories", note, 201)["memory"]
    edit = {"text": "Ship on Mondays", "pinned": True}
    edited = api("PATCH /api/memories/{id}", edit, id=added["id"])
    assert (edited["text"], edited["pinned"]) == ("Ship on Mondays", True)
    assert home["id"] in api("DELETE /api/memories/{id}", id=home["id"], purge=True)["memories"]
    erased = api("POST /api/erase", {"conversation": TRIP, "handle": "m4", "text": "berth"})
    assert erased["messages"] and erased["remaining"]


def playground(api: DescribedApi) -> None:
    given = {"transcript": TRANSCRIPT, "budget": 900, "query": "Where is the barge?"}
    fitted = api("POST /api/fit", given)
    assert fitted["receipt"]["tokens"] <= 900 and RULE in str(fitted["context"])
    compared = api("POST /api/compare", {**given, "strategies": ["buffer", "truncate", "managed"]})
    assert [bool(arm["error"]) for arm in compared["arms"]] == [True, False, False]
    opened = api("POST /api/expand", {"transcript": TRANSCRIPT, "handle": "m4"})
    assert opened["text"] == TRANSCRIPT[3]["content"]
    parsed = api("POST /api/markdown", {"texts": ["Moor at *four*."]})
    assert parsed["documents"][0][0]["children"][1] == {"tag": "em", "children": ["four"]}


def test_errors_have_the_described_shape(api: DescribedApi) -> None:
    messages = TRANSCRIPT[:2]
    api("POST /api/history", {"name": "short", "messages": messages}, 201)
    stale = {"messages": messages[1:], "expected_length": 9}
    errors = [
        api("POST /api/chat", {"message": "Hi.", "surprise": 1}, 400),
        api("POST /api/fit", {"transcript": TRANSCRIPT, "budget": 20}, 400),
        api("GET /api/memories/{id}", status=404, id=404),
        api("GET /api/history/{conversation}", status=404, conversation="nowhere"),
        api("POST /api/history/{conversation}", stale, 409, conversation="short"),
    ]
    codes = ["invalid_request", "budget_too_small", "not_found", "not_found", "conflict"]
    assert [error["error"]["code"] for error in errors] == codes
