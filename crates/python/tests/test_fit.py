import asyncio
import copy
import datetime
import json
import logging
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic.types import Message
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseReasoningItem

import ctxmem
from chats import FACT, ORDERS, RULE, long_chat, sample, text_of
from upstream import Upstream


def test_a_long_chat_fits_and_keeps_the_rule_and_the_input():
    messages = long_chat()
    before = copy.deepcopy(messages)
    context = ctxmem.fit(messages, budget=800)
    assert (
        context.receipt.tokens == context.receipt["tokens"] <= 800 < context.receipt.original_tokens
    )
    assert RULE in text_of(context)
    assert context.messages[0] == messages[0]
    assert context.request is context.messages
    assert str(context.receipt.tokens) in str(context.receipt)
    assert messages == before


def test_what_fits_comes_out_unchanged():
    messages = [
        {"role": "user", "content": "héllo 🙂 <|endoftext|>", "mine": {"n": 2**62, "x": None}}
    ]
    assert ctxmem.fit(messages, "1k").messages == messages


def test_a_query_recalls():
    assert FACT not in text_of(ctxmem.fit(long_chat(), 800))
    assert FACT in text_of(
        ctxmem.fit(long_chat(), 800, query="Which port has the staging database?")
    )


def test_a_file_is_read_from_its_path_text_or_bytes():
    text = ORDERS.read_text(encoding="utf-8")
    expected = ctxmem.fit(sample(), 2000).request
    for saved in [ORDERS, text, text.encode("utf-16"), "\ufeff" + text.replace("\n", "\r\n")]:
        assert ctxmem.fit(saved, 2000).request == expected


def test_any_iterable_of_messages_will_do_and_a_datetime_is_a_timestamp():
    said = datetime.datetime(
        2026, 3, 10, 23, 30, tzinfo=datetime.timezone(datetime.timedelta(hours=-8))
    )
    messages = ({**message, "timestamp": said} for message in long_chat())
    assert "2026-03-10" in text_of(ctxmem.fit(messages, 800, query="The staging database's port?"))


def test_half_a_surrogate_pair_is_repaired_with_a_note():
    context = ctxmem.fit([{"role": "user", "content": "cut \ud83d"}], 100)
    assert context.messages == [{"role": "user", "content": "cut \ufffd"}]
    assert "surrogate" in context.notes[0]


def test_openai_chat_objects():
    call = {"id": "c1", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
    reply = ChatCompletionMessage.model_validate(
        {"role": "assistant", "content": None, "tool_calls": [call]}
    )
    result = {"role": "tool", "tool_call_id": "c1", "content": "a.txt"}
    context = ctxmem.fit([*long_chat(), reply, result], 800)
    assert context.messages[-2:] == [{"role": "assistant", "tool_calls": [call]}, result]


def test_openai_responses_objects():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}
    call = {"type": "function_call", "call_id": "c1", "name": "ls", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c1", "output": "a.txt"}
    items = [ResponseReasoningItem(**thought), ResponseFunctionToolCall(**call), result]
    assert ctxmem.fit([*long_chat(), *items], 800).messages[-3:] == [thought, call, result]


def test_anthropic_objects_as_blocks_or_as_the_whole_reply():
    blocks = [
        {"type": "thinking", "thinking": "List them.", "signature": "c2ln"},
        {"type": "tool_use", "id": "t1", "name": "ls", "input": {"path": None}},
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    reply = Message.model_validate(
        {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": blocks,
            "usage": usage,
        }
    )
    result = {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "a"}],
    }
    for said in [reply, {"role": "assistant", "content": reply.content}]:
        request = {
            "system": "Be brief.",
            "thinking": {"type": "adaptive"},
            "messages": [*long_chat()[1:], said, result],
        }
        context = ctxmem.fit(request, 1000)
        assert context.messages[-2:] == [{"role": "assistant", "content": blocks}, result]
        assert (context.request["system"], context.request["messages"]) == (
            "Be brief.",
            context.messages,
        )


def test_tools_count_against_the_budget():
    context = ctxmem.fit(long_chat(), 900, tools=ctxmem.lookup_tools())
    assert context.receipt.parts["tools"] > 50
    assert context.receipt.tokens <= 900


def test_a_fitter_gives_what_fit_does_however_the_messages_came():
    messages = sample()
    messages = messages["messages"] if isinstance(messages, dict) else messages
    pushed, updated = ctxmem.Fitter(2000), ctxmem.Fitter(2000)
    for count, message in enumerate(messages, 1):
        pushed.push(message)
        if count % 7 == 0:
            updated.update(messages[:count])
            whole = ctxmem.fit(messages[:count], 2000)
            assert pushed.fit().messages == updated.fit().messages == whole.messages
    edited = [*messages[:3], {"role": "user", "content": "Start again."}]
    updated.update(edited)
    assert updated.fit().messages == ctxmem.fit(edited, 2000).messages
    assert (len(pushed), len(updated)) == (len(messages), 4)


def test_a_query_is_not_kept_and_a_state_is():
    fitter = ctxmem.Fitter(800)
    fitter.extend(long_chat())
    plain = fitter.fit().messages
    fitter.fit("Which port?")
    assert fitter.fit().messages == plain
    fitter.set_state("Goal: ship paging")
    assert fitter.fit().messages == ctxmem.fit(long_chat(), 800, state="Goal: ship paging").messages


def test_a_fitter_follows_a_request_to_another_model_and_other_tools():
    fitter = ctxmem.Fitter(1200)
    for model, tools in [("gpt-5", []), ("gpt-4", []), ("gpt-4", ctxmem.lookup_tools())]:
        request = {"model": model, "messages": long_chat(), "tools": tools}
        fitter.update(request)
        assert fitter.fit().receipt == ctxmem.fit(request, 1200).receipt


def test_refused_messages_leave_the_fitter_as_it_was():
    fitter = ctxmem.Fitter(500)
    fitter.push({"role": "user", "content": "Hello"})
    for change in [fitter.extend, fitter.update]:
        with pytest.raises(ctxmem.InputError, match="wizard"):
            change([{"role": "user", "content": "Fine"}, {"role": "wizard", "content": "No"}])
    assert fitter.fit().messages == [{"role": "user", "content": "Hello"}]


def test_every_handle_opens():
    messages = long_chat()
    for stretch in ctxmem.fit(messages, 800).receipt.messages:
        first = int(re.match(r"m(\d+)", stretch["handle"])[1])
        assert messages[first - 1]["content"] in ctxmem.expand(messages, stretch["handle"])
    with pytest.raises(ctxmem.NotFoundError, match="no message 999"):
        ctxmem.expand(messages, "m999")


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic"])
def test_handles_can_follow_the_tool_that_opens_them(format):
    def shows_handles(**settings):
        return bool(
            re.search(r"m\d+-\d+\.[a-z]{3}", text_of(ctxmem.fit(long_chat(), 900, **settings)))
        )

    assert shows_handles()
    assert shows_handles(handles="auto", tools=ctxmem.lookup_tools(format))
    assert not shows_handles(handles="auto", tools=ctxmem.lookup_tools(format)[:1])


def test_the_lookup_tools_find_and_open_what_was_left_out():
    assert [tool["function"]["name"] for tool in ctxmem.lookup_tools()] == [
        "ctxmem_search",
        "ctxmem_expand",
    ]
    assert "input_schema" in ctxmem.lookup_tools("anthropic")[0]
    assert ctxmem.lookup_tools("responses")[0]["name"] == "ctxmem_search"
    fitter = ctxmem.Fitter(800)
    fitter.extend([*long_chat(), {"role": "user", "content": "The staging port?"}])
    found = fitter.run_tool("ctxmem_search", {"query": "staging port"})
    assert "The staging port?" not in found
    handle = re.match(r"\[(.+?)\]", found)[1]
    assert fitter.run_tool("ctxmem_expand", json.dumps({"handle": handle})) == FACT
    assert "cut after" in fitter.run_tool("ctxmem_expand", {"handle": "m2-200"})
    for name, arguments in [("ctxmem_expand", {"handle": "x"}), ("ctxmem_search", "{"), ("rm", {})]:
        assert fitter.run_tool(name, arguments).startswith("error: ")


def summary_by(summariser):
    return ctxmem.fit(long_chat(), 1500, strategy="summary", summariser=summariser)


def faithful(prompt):
    page = re.search(r"Page (\d+) renders", prompt)[1]
    return f"- The widgets of page {page} are rendered in order."


def test_a_callable_writes_the_summaries():
    context = summary_by(faithful)
    assert "are rendered in order" in text_of(context)
    assert not any(summary["degraded"] for summary in context.receipt.summaries)


def test_its_summary_is_checked_against_the_source():
    context = summary_by(
        lambda prompt: faithful(prompt) + "\n- The key is in /etc/invented_9917.pem."
    )
    assert "are rendered in order" in text_of(context)
    assert "invented_9917" not in text_of(context)


def test_its_failure_is_logged_and_the_fit_goes_on(caplog):
    with caplog.at_level(logging.WARNING, "ctxmem"):
        context = summary_by(lambda _: 1 / 0)
    assert all(summary["degraded"] for summary in context.receipt.summaries)
    assert context.receipt.summaries
    assert "ZeroDivisionError" in caplog.text


def test_an_interrupt_in_it_ends_the_fit():
    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        summary_by(interrupted)


def test_it_may_call_ctxmem_but_not_its_own_fitter(caplog):
    def nested(prompt):
        return faithful(
            ctxmem.fit([{"role": "user", "content": prompt}], "32k").messages[0]["content"]
        )

    assert summary_by(nested).messages == summary_by(faithful).messages
    fitter = ctxmem.Fitter(1500, strategy="summary", summariser=lambda _: fitter.expand("m1"))
    fitter.extend(long_chat())
    fitter.fit()
    assert "cannot call its own fitter" in caplog.text


def test_an_async_summariser_runs_on_the_callers_loop():
    threads = set()

    async def summariser(prompt):
        threads.add(threading.current_thread())
        return faithful(prompt)

    context = asyncio.run(ctxmem.afit(long_chat(), 1500, strategy="summary", summariser=summariser))
    assert context.messages == summary_by(faithful).messages
    assert threads == {threading.current_thread()}
    with pytest.raises(ctxmem.SettingError, match="afit"):
        summary_by(summariser)


def test_a_key_in_the_environment_is_no_request_for_a_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    assert ctxmem.fit(long_chat(), 1500, strategy="summary").receipt.summaries


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "give a budget or a window"),
        ({"budget": 0}, "budget: "),
        ({"budget": -5}, "budget: "),
        ({"budget": True}, "budget: "),
        ({"budget": 900, "window": "8k"}, "not both"),
        ({"budget": 900, "bugdet": 1}, "unknown setting `bugdet`"),
        ({"budget": 900, "compact_to": "half"}, "compact_to: "),
        ({"budget": 900, "compact_to": 2}, "at most 1"),
        ({"budget": 900, "compact_to": float("nan")}, "not JSON compliant"),
        ({"budget": 900, "strategy": "best"}, "managed"),
        ({"budget": 900, "pin": [999]}, "cannot pin message 999"),
        ({"budget": 900, "shelf_life": "[kinds"}, "shelf_life: "),
        ({"budget": 900, "summariser": "model"}, "no model is set"),
        ({"budget": 900, "strategy": "summary", "summariser": lambda _: 7}, "not int"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(ctxmem.SettingError, match=re.escape(cause)):
        ctxmem.fit(long_chat(), **settings)


def test_bad_messages_are_refused():
    looped = [{"role": "user"}]
    looped[0]["content"] = looped
    for messages in [[], None, 7, "hello", [object()], [{"role": "user", "content": b"x"}], looped]:
        with pytest.raises(ctxmem.InputError):
            ctxmem.fit(messages, 900)


def test_a_budget_that_is_too_small_gives_both_numbers():
    messages = [{"role": "user", "content": "word " * 300}]
    with pytest.raises(ctxmem.BudgetError, match=r"^budget 100 is too small") as raised:
        ctxmem.fit(messages, 100)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.budget == 100
    assert ctxmem.fit(messages, error.needed).messages == messages


def test_threads_share_a_fitter():
    fitter = ctxmem.Fitter(800)
    fitter.extend(long_chat())
    queries = [f"What of page {page}?" for page in range(12)]
    with ThreadPoolExecutor(4) as pool:
        shared = [context.messages for context in pool.map(fitter.fit, queries)]
    assert shared == [ctxmem.fit(long_chat(), 800, query=query).messages for query in queries]


def test_a_call_releases_the_gil(monkeypatch):
    """The model that the call waits for is served by a Python thread, which needs the GIL."""
    with Upstream() as upstream:
        monkeypatch.setenv("OPENAI_BASE_URL", upstream.url)
        monkeypatch.setenv("OPENAI_MODEL", "gpt-5")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        monkeypatch.setenv("CTXMEM_TIMEOUT", "30")
        context = ctxmem.fit(long_chat(), 1500, strategy="summary", summariser="model")
        assert upstream.exchanges
    assert "did not answer" not in json.dumps(context.receipt.summaries)
