"""The official SDKs hold conversations of several windows through the proxy."""

import time
import uuid
from itertools import pairwise

import httpx
import pytest

from binary import Server
from replaying.meter import common_blocks
from sdk_clients import Anthropic, Client
from talk import BUDGET, RULE, SYSTEM, TOOL, WINDOW, prose, question, read_file
from upstream import Call, Exchange, Reply, Upstream
from upstream.messages import BINDING_BETA

TURNS = 21


def test_every_request_is_accepted_and_every_reply_arrives(
    proxy: Server, upstream: Upstream, sdk: type[Client], streams: bool
) -> None:
    client = sdk(proxy.url, streams)
    client.work(range(TURNS))

    sent = upstream.exchanges
    assert upstream.refusals == []
    assert [(a.text, a.calls, a.prompt_tokens) for a in client.answers] == [
        (exchange.reply.text, list(exchange.reply.calls), exchange.tokens) for exchange in sent
    ]
    said = {block for exchange in sent for block in exchange.blocks[-2:]}
    assert sum(block.tokens for block in said) > 2 * WINDOW
    assert max(exchange.tokens for exchange in sent) <= BUDGET
    for exchange in sent:
        assert [b.text for b in exchange.blocks if (b.role, b.kind) == ("system", "text")] == [
            SYSTEM
        ]
        assert RULE in exchange.text
    assert sent[-1].blocks[-1].text.endswith(question(TURNS - 1))


def test_one_long_turn_is_compacted_inside(
    proxy: Server, upstream: Upstream, sdk: type[Client], streams: bool
) -> None:
    working = upstream.model
    rounds = 40

    def keeps_reading(exchange: Exchange) -> Reply:
        done = len(upstream.exchanges)
        calls = [Call(TOOL, {"path": f"books/{done}.txt"})]
        return Reply(f"Book {done}.", calls=calls) if done < rounds else working(exchange)

    upstream.model = keeps_reading
    client = sdk(proxy.url, streams)
    client.work(range(1))
    assert upstream.refusals == []
    assert len(upstream.exchanges) == rounds + 1
    assert all(question(0) in exchange.text for exchange in upstream.exchanges)
    assert upstream.exchanges[-1].blocks[-1].text == read_file(f"books/{rounds - 1}.txt")
    client.work(range(1, 3))
    assert upstream.refusals == []


def test_the_prefix_is_stable_and_cached_between_compactions(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    upstream.window = 10**6
    sdk(proxy.url, budget="12000").work(range(2 * TURNS))
    sent = upstream.exchanges
    first_cut = next(n for n, exchange in enumerate(sent) if "<ctxmem" in exchange.text)
    later = list(pairwise(sent[first_cut:]))
    assert len(later) > 30
    repeated, compactions = 0, 0
    for before, this in later:
        common = common_blocks(before.blocks, this.blocks)
        repeated += sum(block.tokens for block in this.blocks[:common])
        # A new user turn replaces the recall of the last one. Only a compaction reaches further back.
        recall = [n for n, block in enumerate(before.blocks) if "<ctxmem recalled>" in block.text]
        compactions += common < min(recall, default=len(before.blocks))
    assert compactions <= len(later) / 8
    assert sum(this.cache_read for _, this in later) > 0.9 * repeated


def test_thinking_of_the_open_turn_reaches_the_model(proxy: Server, upstream: Upstream) -> None:
    client = Anthropic(proxy.url)
    client.fields = {"extra_headers": {"anthropic-beta": "interleaved-thinking-2025-05-14"}}
    client.work(range(TURNS))
    rounds = [pair for pair in pairwise(upstream.exchanges) if pair[0].reply.calls]
    kept = [before.reply.thinking in this.text for before, this in rounds]
    assert all(was_kept or this.dropped_thinking for was_kept, (_, this) in zip(kept, rounds))
    assert sum(kept) > len(rounds) / 2
    betas = [exchange.headers["anthropic-beta"] for exchange in upstream.exchanges]
    assert all("interleaved-thinking-2025-05-14" in beta for beta in betas)
    assert any(BINDING_BETA in beta for beta in betas)


@pytest.mark.parametrize("sentences", [100, 400])
@pytest.mark.parametrize("strategy", ["managed", "truncate"])
def test_a_history_that_is_too_long_only_by_its_thinking_is_fitted(
    proxy: Server, upstream: Upstream, strategy: str, sentences: int
) -> None:
    upstream.model = lambda _: Reply(prose(len(upstream.exchanges), sentences), "Done.")
    client = Anthropic(proxy.url, strategy=strategy)
    for turn in range(8):
        client.ask(f"Step {turn}.")
    assert upstream.refusals == []
    assert all(f"Step {turn}." in upstream.exchanges[-1].text for turn in range(8))


def test_reported_usage_corrects_an_estimate(proxy: Server, upstream: Upstream) -> None:
    upstream.claude_density, upstream.window = 2.2, 10**6
    Anthropic(proxy.url).work(range(TURNS))
    sizes = [exchange.tokens for exchange in upstream.exchanges]
    assert max(sizes[len(sizes) // 2 :]) <= BUDGET


def test_usage_without_the_dropped_thinking_does_not_lower_the_estimate(
    proxy: Server, upstream: Upstream
) -> None:
    def thinks_long(_: Exchange) -> Reply:
        done = len(upstream.exchanges)
        calls = [Call(TOOL, {"path": f"books/{done}.txt"})]
        return Reply(prose(done, 10), calls=calls) if done < 36 else Reply(text="Done.")

    upstream.model, upstream.window, upstream.claude_density = thinks_long, 10**6, 1.35
    client = Anthropic(proxy.url, strategy="truncate", budget="8000")
    client.work(range(1))
    assert upstream.exchanges[-1].dropped_thinking
    client.ask("Thank you.")
    assert max(exchange.tokens for exchange in upstream.exchanges) <= 8000


def test_a_budget_above_the_window_is_refitted(
    proxy: Server, upstream: Upstream, sdk: type[Client], streams: bool
) -> None:
    client = sdk(proxy.url, streams, budget="100k")
    client.work(range(TURNS))
    assert 1 <= len(upstream.refusals) <= 2, "the conversation keeps the smaller budget"
    assert len(upstream.exchanges) == len(client.answers) + len(upstream.refusals)


def test_a_resent_history_is_stored_once(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    user = uuid.uuid4().hex
    sdk(proxy.url, user=user).work(range(9))
    api = httpx.Client(base_url=f"{proxy.url}/api", params={"user": user})
    (conversation,) = api.get("/history").json()["items"]
    stored = api.get(f"/history/{conversation['name']}", params={"limit": 500}).json()["items"]
    assert [m["text"] for m in stored if m["role"] == "user"] == [question(n) for n in range(9)]
    replies = [exchange.reply.text for exchange in upstream.exchanges[:-1]]
    assert [m["text"] for m in stored if m["role"] == "assistant"] == replies


def test_a_named_user_is_remembered_in_another_conversation(
    proxy: Server, upstream: Upstream, sdk: type[Client]
) -> None:
    user, asked = uuid.uuid4().hex, "Where do I live?"
    sdk(proxy.url, user=user, conversation="first").ask("I live in Valparaíso.")
    # Learning does not delay the reply, so it may end after it.
    deadline = time.monotonic() + 20
    while not httpx.get(f"{proxy.url}/api/memories", params={"user": user}).json()["items"]:
        assert time.monotonic() < deadline, "nothing was learned"
        time.sleep(0.02)
    client = sdk(proxy.url, user=user, conversation="second")
    client.ask(asked)
    sdk(proxy.url, user=f"{user}x", conversation="second").ask(asked)
    sdk(proxy.url).ask(asked)
    assert ["Valparaíso" in e.text for e in upstream.exchanges[1:]] == [True, False, False]
    client.work(range(3))
    assert upstream.refusals == []
