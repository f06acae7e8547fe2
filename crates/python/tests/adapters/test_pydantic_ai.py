"""What is particular to Pydantic AI: its parts, its settings for thinking, and its own history."""

import copy
from dataclasses import replace

import pytest
from drivers import pydantic_model, run
from pydantic import BaseModel, Field
from pydantic_ai import Agent, ModelRetry, Tool
from pydantic_ai.capabilities import Capability
from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext, ModelRequestParameters
from samples import BUDGET, FACT, PNG, QUESTION, SYSTEM, old_turns, prose, read_log, write_file

import ctxmem
from ctxmem.pydantic_ai import FitHistory
from upstream import Call, Reply, in_order

IMAGE = BinaryContent.from_data_uri(f"data:image/png;base64,{PNG}")


@pytest.fixture(params=["chat", "anthropic"])
def model(request, upstream):
    return pydantic_model(upstream.url, request.param)


def asking(content):
    return ModelRequest([UserPromptPart(content)])


def history():
    return [m for a, b in old_turns() for m in (asking(a), ModelResponse([TextPart(b)]))]


def sent(model, messages):
    """The messages that the capability passes on. It must leave the given ones as they were."""
    before = copy.deepcopy(messages)
    request = ModelRequestContext(
        model=model,
        messages=messages,
        model_settings=None,
        model_request_parameters=ModelRequestParameters(),
    )
    passed = run(FitHistory(BUDGET).prepare_model_request(None, request)).messages
    assert messages == before
    return passed


def test_kept_messages_are_the_callers_objects_and_edited_ones_keep_their_fields(model):
    content = [QUESTION, IMAGE, CachePoint()]
    question = ModelRequest([UserPromptPart(content)], metadata={"own": 1}, run_id="r1")
    thinking = ThinkingPart("Look.", id="rs_1", signature="sealed", provider_name=model.system)
    call = ModelResponse([thinking, ToolCallPart("read_log", {"name": "web"}, "c1", id="fc_1")])
    result = ToolReturnPart("read_log", read_log("web"), "c1", metadata={"rows": 300})
    *_, new_question, new_call, new_result = sent(
        model, [*history(), question, call, ModelRequest([result])]
    )

    assert new_call is call
    assert new_result.parts[0].content.startswith("[COMPRESSED]")
    assert replace(new_result.parts[0], content=result.content) == result
    assert FACT in new_question.parts[0].content[0]
    assert new_question.parts[0].content[-3:] == content
    assert replace(new_question, parts=question.parts) == question


def test_a_system_prompt_part_outlives_its_request(model, upstream):
    opening = ModelRequest([SystemPromptPart(SYSTEM), UserPromptPart("Hello.")])
    messages = [opening, ModelResponse([TextPart("Hi.")]), *history()]
    agent = Agent(model, capabilities=[FitHistory(BUDGET)])
    result = run(agent.run(QUESTION, message_history=messages))

    (exchange,) = upstream.exchanges
    assert [b.text for b in exchange.blocks if b.role in ("system", "developer")] == [SYSTEM]
    assert FACT in exchange.text and exchange.tokens <= BUDGET
    assert result.all_messages()[:-2] == messages
    assert [message.parts[0].content for message in result.new_messages()] == [QUESTION, "Noted."]


def test_quotes_are_dated(model):
    messages = [*history(), asking(QUESTION)]
    said = messages[2].parts[0]
    for message in messages[:4]:
        holder = message if isinstance(message, ModelResponse) else message.parts[0]
        holder.timestamp = said.timestamp.replace(year=2020, month=3, day=10)
    assert "2020-03-10" in str(sent(model, messages))


def test_a_fitted_history_is_not_nested(model):
    once = sent(model, [*history(), asking(QUESTION)])
    grown = [*once, ModelResponse([TextPart("6543.")]), *history()[4:], asking(QUESTION)]
    text = str(sent(model, grown))
    assert text.count("<ctxmem earlier-conversation>") == 1 and "&lt;ctxmem" not in text


def test_retries_reach_the_model(model, upstream):
    agent = Agent(model, capabilities=[FitHistory(BUDGET)])

    @agent.tool_plain
    def deploy() -> str:
        raise ModelRetry("The cluster is busy.")

    @agent.output_validator
    def in_digits(text: str) -> str:
        if not text.isdigit():
            raise ModelRetry("Digits only.")
        return text

    upstream.model = in_order(Reply(calls=[Call("deploy", {})]), Reply(text="?"), Reply(text="1"))
    assert run(agent.run(QUESTION, message_history=history())).output == "1"
    _, second, third = upstream.exchanges
    assert second.blocks[-1].kind == "result" and "The cluster is busy." in second.blocks[-1].text
    assert "Digits only." in third.text and QUESTION in third.text
    assert all(exchange.tokens <= BUDGET for exchange in upstream.exchanges)


@pytest.mark.parametrize(
    "settings",
    [
        {"thinking": "high"},
        {"anthropic_thinking": {"type": "adaptive"}},
        {"extra_body": {"thinking": {"type": "adaptive"}}},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_stale_thinking_is_dropped_however_thinking_was_set(upstream, settings):
    call = Call("read_log", {"name": "web"})
    upstream.model = in_order(Reply("Look.", calls=[call]), Reply(text="Done."))
    model = pydantic_model(upstream.url, "anthropic", **settings)
    run(Agent(model, tools=[read_log], capabilities=[FitHistory(BUDGET)]).run("Go."))

    first, second = (exchange.body for exchange in upstream.exchanges)
    binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    assert second["thinking"] == first["thinking"] | binding
    assert second.get("output_config") == first.get("output_config")


def test_the_output_schema_counts(model):
    class Answer(BaseModel):
        port: int = Field(description=prose(0, 2500))

    with pytest.raises(ctxmem.BudgetError):
        run(Agent(model, output_type=Answer, capabilities=[FitHistory(BUDGET)]).run(QUESTION))


def test_a_run_on_instructions_alone(upstream):
    model = pydantic_model(upstream.url, "chat")
    agent = Agent(model, instructions=SYSTEM, capabilities=[FitHistory(BUDGET)])
    assert run(agent.run()).output == "Noted."
    assert upstream.exchanges[0].text == SYSTEM


def test_deferred_tools_outlive_the_turn_that_revealed_them(upstream):
    logs = Capability(id="logs", instructions="Be brief.", tools=[read_log], defer_loading=True)
    agent = Agent(
        pydantic_model(upstream.url, "chat"),
        tools=[Tool(write_file, defer_loading=True)],
        capabilities=[logs, FitHistory(BUDGET)],
    )
    upstream.model = in_order(
        Reply(calls=[Call("load_capability", {"id": "logs"})]),
        Reply(calls=[Call("search_tools", {"queries": ["file"]})]),
        Reply(text="Loaded."),
        Reply(text="Done."),
    )
    opening = run(agent.run("Get ready.")).all_messages()
    assert [*map(id, sent(agent.model, opening[:-1]))] == [*map(id, opening[:-1])]
    run(agent.run("Go on.", message_history=[*opening, *history()]))

    first, _, ready, last = upstream.exchanges
    assert not any(block.kind == "call" for block in last.blocks)
    assert set(last.tools) - set(first.tools) == {"read_log", "write_file"}
    assert set(last.tools) == set(ready.tools) and "Be brief." in last.text
