"""The upstream, called directly, refuses all that the other tests rely on it to refuse."""

import copy
from collections.abc import Callable
from typing import Any

import anthropic
import httpx
import pytest

from marks import MARK
from sdk_clients import BAD_REQUEST, Anthropic, Client, OpenAiChat, OpenAiResponses
from talk import SYSTEM, WINDOW, prose, question
from upstream import Json, Upstream
from upstream.messages import BINDING_BETA

History = list[Json]
DROP = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


def after_a_turn(sdk: type[Client], upstream: Upstream) -> Client:
    """A client whose history is plain JSON: a question, two tool rounds, an answer, a question."""
    client = sdk(upstream.url)
    client.work(range(1))
    client.add_user(question(2))
    client.history = [item if isinstance(item, dict) else item.to_dict() for item in client.history]
    return client


def without(*places: int) -> Callable[[History], History]:
    return lambda history: [item for place, item in enumerate(history) if place not in places]


def changed(path: list[int | str], value: object) -> Callable[[History], History]:
    def change(history: History) -> History:
        edited = copy.deepcopy(history)
        target: Any = edited
        for step in path[:-1]:
            target = target[step]
        target[path[-1]] = value
        return edited

    return change


def without_thinking(*places: int) -> Callable[[History], History]:
    return lambda history: [
        {**message, "content": message["content"][1:]} if place in places else message
        for place, message in enumerate(history)
    ]


def text_before_the_result(history: History) -> History:
    content = [{"type": "text", "text": "Here."}, *history[2]["content"]]
    return changed([2, "content"], content)(history)


FAULTS: list[tuple[type[Client], Callable[[History], History], str]] = [
    (OpenAiChat, without(2), "must be followed by tool messages"),
    (OpenAiChat, without(1), "must be a response to a preceding message"),
    (OpenAiChat, lambda history: history[:2], "must be followed by tool messages"),
    (OpenAiChat, changed([2, "content"], None), "got null"),
    (OpenAiChat, changed([5, "content"], None), "got null"),
    (OpenAiChat, changed([5, "tool_calls"], []), "empty array"),
    (OpenAiChat, changed([1, "tool_calls", 0, "id"], "c" * 41), "string too long"),
    (OpenAiResponses, without(4), "No tool output found"),
    (OpenAiResponses, without(3), "No tool call found"),
    (OpenAiResponses, without(6, 7), "without its required following item"),
    (OpenAiResponses, without(1), "without its required 'reasoning' item"),
    (OpenAiResponses, changed([1, "encrypted_content"], "other"), "could not be verified"),
    (OpenAiResponses, lambda history: [*history, history[-2]], "Duplicate item"),
    (Anthropic, without(0), "first message must use"),
    (Anthropic, without(6), "prefill"),
    (Anthropic, without(1), "unexpected `tool_use_id`"),
    (Anthropic, changed([2, "content"], "No result."), "without `tool_result`"),
    (Anthropic, text_before_the_result, "without `tool_result`"),
    (Anthropic, changed([6, "content", 0, "text"], ""), "must be non-empty"),
    (Anthropic, changed([3, "content"], []), "non-empty content"),
    (Anthropic, changed([0, "content", 0, "cache_control"], MARK["cache_control"]), "Found 5"),
    (Anthropic, changed([1, "content", 0, "thinking"], "Altered."), "Invalid `signature`"),
    (Anthropic, changed([0, "content", 0, "text"], "Edited."), "different conversation"),
    (Anthropic, changed([2, "content", 0, "content"], "Trimmed."), "different conversation"),
    (Anthropic, without(1, 2), "different conversation"),
    (Anthropic, without_thinking(3), "different conversation"),
    (Anthropic, lambda history: without_thinking(1)(history[:3]), "Expected `thinking`"),
]


@pytest.mark.parametrize(("sdk", "fault", "message"), FAULTS)
def test_an_invalid_history_is_refused(
    upstream: Upstream, sdk: type[Client], fault: Callable[[History], History], message: str
) -> None:
    client = after_a_turn(sdk, upstream)
    valid, client.history = client.history, fault(client.history)
    with pytest.raises(BAD_REQUEST, match=message):
        client.send()
    client.history = valid
    assert client.send().text


def test_the_long_conversation_overflows_without_the_proxy(
    upstream: Upstream, sdk: type[Client], streams: bool
) -> None:
    overflow = {
        OpenAiChat: f"maximum context length is {WINDOW} tokens",
        OpenAiResponses: "exceeds the context window",
        Anthropic: rf"(prompt is too long|exceed context limit): .* > {WINDOW}",
    }
    client = sdk(upstream.url, streams)
    with pytest.raises(BAD_REQUEST, match=overflow[sdk]):
        client.work(range(15))
    assert [(answer.text, answer.calls) for answer in client.answers] == [
        (exchange.reply.text, list(exchange.reply.calls)) for exchange in upstream.exchanges[:-1]
    ]


@pytest.mark.parametrize(
    "fields", [{"system": "Another prompt."}, {"tools": [{"name": "other", "input_schema": {}}]}]
)
def test_thinking_is_bound_to_the_system_prompt_and_tools(upstream: Upstream, fields: Json) -> None:
    client = after_a_turn(Anthropic, upstream)
    client.fields = fields
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        client.send()


@pytest.mark.parametrize("places", [(1,), (1, 3), (5,), (1, 3, 5)])
def test_thinking_may_go_from_either_end(upstream: Upstream, places: tuple[int, ...]) -> None:
    client = after_a_turn(Anthropic, upstream)
    client.history = without_thinking(*places)(client.history)
    client.fields = {"system": SYSTEM}
    client.send()
    assert sum(block.kind == "thinking" for block in upstream.exchanges[-1].blocks) == 3 - len(
        places
    )


def test_stale_thinking_is_dropped_only_with_the_beta(upstream: Upstream) -> None:
    client = after_a_turn(Anthropic, upstream)
    client.history = changed([2, "content", 0, "content"], "Trimmed.")(client.history)
    client.fields = {"thinking": DROP}
    with pytest.raises(anthropic.BadRequestError, match="Extra inputs"):
        client.send()
    client.fields["extra_headers"] = {"anthropic-beta": f"another,{BINDING_BETA}"}
    client.send()
    dropped = ["messages.3.content.0", "messages.5.content.0"]
    assert upstream.exchanges[-1].dropped_thinking == dropped
    client.ask(question(5))
    assert upstream.exchanges[-1].dropped_thinking == dropped, "later thinking stays valid"


def test_the_cache_serves_a_repeated_prefix_and_no_edited_one(
    upstream: Upstream, sdk: type[Client]
) -> None:
    client = sdk(upstream.url)
    client.ask(prose("opening", 120))
    client.ask(question(2))
    client.history = []
    client.ask(prose("another opening", 120))
    first, second, edited = upstream.exchanges
    assert first.cache_read == edited.cache_read == 0
    assert first.tokens - 128 < second.cache_read <= first.tokens


def test_anthropic_caches_nothing_without_marks(upstream: Upstream) -> None:
    messages = [{"role": "user", "content": prose("opening", 120)}]
    body = {"model": "claude-sonnet-4-6", "max_tokens": 10, "messages": messages}
    headers = {"anthropic-version": "2023-06-01"}
    for _ in range(2):
        usage = httpx.post(f"{upstream.url}/v1/messages", json=body, headers=headers).json()[
            "usage"
        ]
        assert usage["input_tokens"] > 1024
        assert usage["cache_read_input_tokens"] == 0
