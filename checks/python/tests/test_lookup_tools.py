"""With `--lookup-tools` the proxy answers the model's searches, and the client sees none of them."""

import re
import threading

import pytest

from binary import Server
from sdk_clients import Answer, Client, OpenAiChat
from talk import BUDGET, TOOL, prose, question, working_model
from upstream import Call, Exchange, Model, Reply, Upstream, in_order

SEARCH, EXPAND = "ctxmem_search", "ctxmem_expand"
DETAIL = "the quince barge moored beside a vermilion buoy"
HANDLE = re.compile(r"\bm\d+\.[a-z]+")
FINAL = "It was beside the buoy."


def search() -> Call:
    return Call(SEARCH, {"query": "quince barge"})


@pytest.fixture
def client(lookup_proxy: Server, upstream: Upstream, sdk: type[Client], streams: bool) -> Client:
    """A client whose first exchange, with `DETAIL` in it, no longer fits."""
    client = sdk(lookup_proxy.url, streams)
    upstream.model = in_order(Reply("Hm.", f"{prose(1, 20)} Then {DETAIL}. {prose(2, 20)}"))
    client.ask("Tell me a story.")
    upstream.model = working_model
    for turn in range(4):
        client.ask(prose(turn, 90))
    assert all(exchange.tools == [TOOL, SEARCH, EXPAND] for exchange in upstream.exchanges)
    return client


def ask(client: Client, upstream: Upstream, model: Model) -> tuple[Answer, list[Exchange]]:
    """The client's one answer, and the rounds that made it."""
    start, pieces = len(upstream.exchanges), list[str]()
    upstream.model, client.on_text = model, pieces.append
    answer = client.ask("Where was it?")
    rounds = upstream.exchanges[start:]
    assert "".join(pieces) == (answer.text if client.streams else "")
    assert answer.awaits_tools == bool(answer.calls)
    assert answer.prompt_tokens == sum(exchange.tokens for exchange in rounds)
    assert answer.reply_tokens == sum(exchange.reply.tokens for exchange in rounds)
    assert all(exchange.tokens <= BUDGET for exchange in rounds)
    return answer, rounds


def goes_on(client: Client, upstream: Upstream, answer: Answer) -> None:
    """What the client was given has to be a history that the provider takes back."""
    upstream.model = working_model
    client.run_tools(answer)
    assert client.run_tools(client.ask(question(3))).text
    assert upstream.refusals == []
    assert not re.search(f"{SEARCH}|{EXPAND}", repr(client.history))


@pytest.mark.parametrize(
    ("thinking", "text"),
    [("", ""), ("", "Let me check."), ("I should search.", ""), ("I should.", "Let me check.")],
    ids=["bare", "after_text", "after_thinking", "after_both"],
)
def test_a_search_is_answered_unseen(
    client: Client, upstream: Upstream, thinking: str, text: str
) -> None:
    replies = Reply(thinking, text, [search()]), Reply(thinking and "Found it.", FINAL)
    answer, (_, second) = ask(client, upstream, in_order(*replies))
    assert second.blocks[-1].kind == "result" and DETAIL in second.blocks[-1].text
    # A stream has sent the text by the time that the call begins.
    before, final, after = answer.text.partition(FINAL)
    assert (before.strip(), final, after) == (text if client.streams else "", FINAL, "")
    if before and isinstance(client, OpenAiChat):
        assert before[-1].isspace(), "Chat has no blocks to keep the rounds' sentences apart"
    assert answer.calls == []
    goes_on(client, upstream, answer)


def test_a_search_leads_to_an_expansion_and_then_to_the_clients_tool(
    client: Client, upstream: Upstream
) -> None:
    own = Call(TOOL, {"path": "logs/barge.txt"})

    def model(exchange: Exchange) -> Reply:
        last = exchange.blocks[-1]
        if last.kind != "result":
            return Reply("Search first.", calls=[search()])
        if [block.name for block in exchange.blocks if block.kind == "call"][-1] == SEARCH:
            handle = HANDLE.findall(last.text)[0]
            return Reply("Read it all.", calls=[Call(EXPAND, {"handle": handle})])
        return Reply("Now the log.", calls=[own])

    answer, (_, _, third) = ask(client, upstream, model)
    assert f"{prose(1, 20)} Then {DETAIL}. {prose(2, 20)}" in third.blocks[-1].text
    assert answer.calls == [own]
    goes_on(client, upstream, answer)


@pytest.mark.parametrize("own_is_first", [True, False], ids=["own_first", "search_first"])
def test_of_mixed_calls_the_client_gets_its_own(
    client: Client, upstream: Upstream, own_is_first: bool
) -> None:
    own = Call(TOOL, {"path": "logs/barge.txt"})
    calls = [own, search()] if own_is_first else [search(), own]
    answer, rounds = ask(client, upstream, in_order(Reply("Both at once.", calls=calls)))
    assert (answer.calls, len(rounds)) == ([own], 1)
    goes_on(client, upstream, answer)


def test_a_model_that_keeps_searching_is_made_to_answer(client: Client, upstream: Upstream) -> None:
    def model(exchange: Exchange) -> Reply:
        must_answer = exchange.body.get("tool_choice") in ("none", {"type": "none"})
        return Reply(text=FINAL) if must_answer else Reply(calls=[search(), search()])

    answer, rounds = ask(client, upstream, model)
    assert (answer.text, len(rounds)) == (FINAL, 5)
    goes_on(client, upstream, answer)


@pytest.mark.parametrize("streams", [True], ids=["streamed"])
def test_the_round_after_a_search_is_streamed_as_it_arrives(
    client: Client, upstream: Upstream
) -> None:
    gate = threading.Event()
    upstream.model = in_order(Reply(calls=[search()]), Reply("Found it.", FINAL, gate=gate))
    client.on_text = lambda _: gate.set()
    assert client.ask("Where was it?").text == FINAL
