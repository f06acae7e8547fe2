"""What the proxy leaves as it is."""

import threading
from http.client import HTTPConnection

import anthropic
import httpx
import openai
import pytest

from binary import Server
from sdk_clients import BAD_REQUEST, Anthropic, Client, OpenAiChat, OpenAiResponses
from talk import prose, question
from upstream import Reply, Upstream, in_order

PATHS = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]
PATIENCE = 20


def odd_body(path: str) -> bytes:
    """A body that no JSON writer would give back the same."""
    field = "input" if "responses" in path else "messages"
    return (
        f'{{ "{field}":[ {{"content":"caf\\u00e9 \\/ 港","role":"user"}} ],\r\n'
        '\t"max_tokens": 10, "model":"gpt-5", "future": [1.50, 1e2, 123456789012345678901234567]}\n'
    ).encode()


@pytest.mark.parametrize("path", PATHS)
def test_a_request_that_fits_goes_byte_for_byte(
    proxy: Server, upstream: Upstream, path: str
) -> None:
    headers = {"content-type": "application/json", "anthropic-version": "2023-06-01"}
    response = httpx.post(f"{proxy.url}{path}?beta=true", content=odd_body(path), headers=headers)
    assert response.status_code == 200
    assert response.headers["x-ratelimit-remaining-requests"] == "99"
    assert [(e.path, e.raw) for e in upstream.exchanges] == [(f"{path}?beta=true", odd_body(path))]


def test_a_short_conversation_with_tools_and_thinking_is_untouched(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    client = sdk(proxy.url)
    client.work(range(1))
    client.add_user(question(2))
    direct = sdk(upstream.url)
    direct.history = list(client.history)
    client.send()
    direct.send()
    assert upstream.exchanges[-2].raw == upstream.exchanges[-1].raw


def test_the_key_and_unknown_fields_survive_fitting(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    client = sdk(proxy.url, strategy="truncate", budget="1500")
    client.fields = {"extra_body": {"provider": {"order": ["b", "a"]}}}
    client.work(range(6))
    last = upstream.exchanges[-1]
    assert question(0) not in last.text and "<ctxmem" not in last.text
    assert last.tokens <= 1500
    assert last.body["provider"] == {"order": ["b", "a"]}
    assert client.key in last.headers.get("authorization", "") + last.headers.get("x-api-key", "")
    assert [name for name in last.headers if "ctxmem" in name] == []


def test_text_arrives_before_the_upstream_has_finished(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    gate = threading.Event()
    upstream.model = in_order(Reply(text=prose("held", 2), gate=gate))
    client = sdk(proxy.url, streams=True)
    client.on_text = lambda _: gate.set()
    assert client.ask("Hello.").text == prose("held", 2)


def test_hanging_up_on_a_stream_cancels_the_call(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    def hang_up(_: str) -> None:
        raise InterruptedError

    upstream.model = in_order(Reply(text=prose("held", 2), gate=threading.Event()))
    client = sdk(proxy.url, streams=True)
    client.on_text = hang_up
    with pytest.raises(InterruptedError):
        client.ask("Hello.")
    assert upstream.exchanges[0].hung_up.wait(PATIENCE)


def test_giving_up_before_any_reply_cancels_the_call(proxy: Server, upstream: Upstream) -> None:
    arrived = threading.Event()

    def never(_: object) -> Reply:
        arrived.set()
        return Reply(text="Late.", gate=threading.Event())

    upstream.model = never
    address, body = httpx.URL(proxy.url), odd_body(PATHS[0])
    connection = HTTPConnection(address.host, address.port)
    connection.request("POST", PATHS[0], body, {"content-type": "application/json"})
    assert arrived.wait(PATIENCE)
    connection.close()
    assert upstream.exchanges[0].hung_up.wait(PATIENCE)


def test_the_providers_refusal_reaches_the_sdk(
    proxy: Server, upstream: Upstream, streams: bool
) -> None:
    client = Anthropic(proxy.url, streams)
    with pytest.raises(anthropic.BadRequestError, match="must be non-empty") as raised:
        client.ask(" ")
    assert str(raised.value.request_id).startswith("req_")
    assert len(upstream.exchanges) == 1


def test_the_sdk_reads_the_proxys_own_error(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    with pytest.raises(BAD_REQUEST, match=r"budget 500 is too small: .* need \d+ tokens"):
        sdk(proxy.url, budget="500").ask(prose("too much", 100))
    assert upstream.exchanges == []


def test_a_history_that_the_provider_holds_passes_through(
    proxy: Server, upstream: Upstream, streams: bool
) -> None:
    client = OpenAiResponses(proxy.url, streams, budget="500")
    client.fields = {"previous_response_id": "resp_1"}
    client.ask(prose("too much", 100))
    assert upstream.exchanges[0].body["input"] == client.history[:1]


def test_other_routes_pass_through(proxy: Server, upstream: Upstream) -> None:
    sdk = OpenAiChat(proxy.url).sdk
    assert [model.id for model in sdk.models.list()] == ["gpt-5"]
    with pytest.raises(openai.NotFoundError, match="Invalid URL"):
        sdk.files.retrieve("file-1")
    messages = [{"role": "user", "content": prose("too much", 1000)}]
    counter = Anthropic(proxy.url).sdk.messages
    counted = counter.count_tokens(model="claude-sonnet-4-6", messages=messages)
    assert counted.input_tokens == upstream.exchanges[-1].tokens > 9000
