"""What is particular to LangChain: its message objects, and other middleware."""

import copy
import re

import pytest
from drivers import langchain_model
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, ModelResponse, wrap_model_call
from langchain.agents.structured_output import ToolStrategy
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel, Field
from samples import BUDGET, FACT, PNG, QUESTION, SYSTEM, old_turns, prose, read_log

import ctxmem
from ctxmem.langchain import FitMiddleware
from upstream import Call, Reply, in_order

IMAGE = {"type": "image", "base64": PNG, "mime_type": "image/png"}
MARK = {"type": "ephemeral"}


@pytest.fixture(params=["chat", "anthropic"])
def model(request, upstream):
    return langchain_model(upstream.url, request.param)


def history(count=12):
    turns = enumerate(old_turns(count))
    return [m for n, (a, b) in turns for m in (HumanMessage(a, id=f"h{n}"), AIMessage(b))]


def sent(model, messages, **options):
    """The messages that the middleware passes on. It must leave the given ones as they were."""
    passed, before = [], copy.deepcopy(messages)

    def handler(request):
        passed.extend(request.messages)
        return ModelResponse([AIMessage("Done.")])

    request = ModelRequest(model=model, messages=messages, system_message=SystemMessage(SYSTEM))
    FitMiddleware(BUDGET, **options).wrap_model_call(request, handler)
    assert messages == before
    return passed


def test_kept_messages_are_the_callers_objects_and_edited_ones_keep_their_fields(model):
    blocks = [{"type": "text", "text": QUESTION, "cache_control": MARK}, IMAGE]
    arguments = {"name": "web", "id": 2**70, "share": 1.0}
    question = HumanMessage(blocks, id="q", name="ana", additional_kwargs={"own": 1})
    call = AIMessage("", id="a", tool_calls=[{"id": "c1", "name": "read_log", "args": arguments}])
    result = ToolMessage(
        read_log("web"), id="t", tool_call_id="c1", artifact={"rows": 300}, status="error"
    )
    *_, new_question, new_call, new_result = sent(model, [*history(), question, call, result])

    assert new_call is call
    assert new_result.text.startswith("[COMPRESSED]") and isinstance(new_result.content, str)
    assert new_result.model_copy(update={"content": result.content}) == result
    assert FACT in new_question.content[0]["text"] and new_question.content[-2:] == blocks
    assert new_question.model_copy(update={"content": blocks}) == question


def test_a_history_that_fits_is_the_same_objects(model):
    thinking = {"type": "redacted_thinking", "data": "c2VhbGVk"}
    invalid = {"id": "c1", "name": "read_log", "args": "{oops", "error": None}
    messages = [
        HumanMessage(["Look.", IMAGE, {"type": "media", "data": b"\x00\xff"}]),
        AIMessage([thinking, {"type": "text", "text": ""}], invalid_tool_calls=[invalid]),
        ToolMessage("", tool_call_id="c1"),
        AIMessage(""),
        HumanMessage("Again."),
    ]
    assert [*map(id, sent(model, messages))] == [*map(id, messages)]


def test_an_image_is_costed_as_an_image(model):
    message = HumanMessage([{"type": "text", "text": "See?"}, {**IMAGE, "base64": PNG[:-2] * 3000}])
    assert sent(model, [message]) == [message]


def test_a_deferred_tool_does_not_count(upstream):
    deferred = tool(read_log, description=prose(0, 2500), extras={"defer_loading": True})
    model = langchain_model(upstream.url, "anthropic")
    create_agent(model, [deferred], middleware=[FitMiddleware(BUDGET)]).invoke({"messages": ["Hi"]})
    assert upstream.exchanges[0].body["tools"][0]["defer_loading"]


def test_an_interrupted_call_gets_a_result(model, upstream):
    calls = [{"id": f"c{n}", "name": "read_log", "args": {"name": "web"}} for n in (1, 2)]
    messages = [
        HumanMessage("Read both."),
        AIMessage("", tool_calls=calls),
        ToolMessage("Empty.", tool_call_id="c1"),
        HumanMessage("Never mind.", id="last"),
    ]
    passed = sent(model, messages)
    assert passed.pop(3).tool_call_id == "c2"
    assert [*map(id, passed)] == [*map(id, messages)]


def test_a_pinned_image_moves_in_its_own_form(model):
    pinned = HumanMessage([{"type": "text", "text": "Our logo."}, IMAGE])
    first = sent(model, [pinned, AIMessage("Nice."), *history(), HumanMessage("Go.")], pin=[2])[0]
    assert IMAGE in first.content and "Our logo." in first.text


def test_a_fitted_history_is_not_nested(model):
    once = sent(model, [*history(), HumanMessage(QUESTION)])
    twice = sent(model, [*once, AIMessage("6543."), *history()[4:], HumanMessage(QUESTION)])
    text = "\n".join(message.text for message in twice)
    assert text.count("<ctxmem earlier-conversation>") == 1 and "&lt;ctxmem" not in text


def test_handles_match_a_history_that_other_middleware_has_changed(upstream):
    @wrap_model_call
    def with_example(request, handler):
        example = [HumanMessage("An example."), AIMessage("Its answer.")]
        return handler(request.override(messages=[*example, *request.messages]))

    def reply(exchange):
        if len(upstream.exchanges) != 1:
            return replies(exchange)
        handle = re.search(r"handle (\S+)", exchange.blocks[-1].text).group(1)
        return Reply(calls=[Call("ctxmem_expand", {"handle": handle, "search": "marker"})])

    replies = in_order(Reply(calls=[Call("read_log", {"name": "web"})]), Reply(text="Done."))
    upstream.model = reply
    middleware = [with_example, FitMiddleware(BUDGET, lookup_tools=True)]
    agent = create_agent(langchain_model(upstream.url, "chat"), [read_log], middleware=middleware)
    assert agent.invoke({"messages": ["Read it."]})["messages"][-1].text == "Done."
    assert "buried-web" in upstream.exchanges[-1].blocks[-1].text


def test_claudes_cache_is_read_after_a_turn_with_recalled_quotes(upstream):
    middleware = [AnthropicPromptCachingMiddleware(), FitMiddleware(8000)]
    model = langchain_model(upstream.url, "anthropic")
    agent = create_agent(model, [read_log], system_prompt=SYSTEM, middleware=middleware)
    messages = agent.invoke({"messages": [*history(40), HumanMessage(QUESTION)]})["messages"]
    agent.invoke({"messages": [*messages, HumanMessage("Thanks.")]})

    first, second = upstream.exchanges
    assert "<ctxmem recalled>" in first.text
    assert second.cache_read > second.tokens * 0.8


def test_the_callers_model_and_betas_are_left_as_they_are(upstream):
    model = langchain_model(upstream.url, "anthropic", betas=["own-beta"])
    call = Call("read_log", {"name": "web"})
    upstream.model = in_order(Reply("Look.", calls=[call]), Reply(text="Done."))
    create_agent(model, [read_log], middleware=[FitMiddleware(BUDGET)]).invoke({"messages": ["Go"]})

    last = upstream.exchanges[-1]
    assert last.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "own-beta" in last.headers["anthropic-beta"]
    assert (model.thinking, model.betas) == ({"type": "adaptive"}, ["own-beta"])


@pytest.mark.parametrize("wrap", [ToolStrategy, lambda schema: schema], ids=["tool", "auto"])
def test_the_schema_of_a_structured_response_counts(model, wrap):
    class Answer(BaseModel):
        port: int = Field(description=prose(0, 2500))

    agent = create_agent(model, response_format=wrap(Answer), middleware=[FitMiddleware(BUDGET)])
    with pytest.raises(ctxmem.BudgetError):
        agent.invoke({"messages": [QUESTION]})
