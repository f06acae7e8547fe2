"""What is particular to the OpenAI Agents SDK: sessions, handoffs, and history on the server."""

import copy

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, ToolSearchTool, function_tool, handoff
from agents.run import CallModelData, ModelInputData
from drivers import agents_model, run
from pydantic import BaseModel, Field
from samples import BUDGET, FACT, PNG, QUESTION, SYSTEM, old_turns, prose, read_log, write_file

import ctxmem
from ctxmem.openai_agents import FitInput
from upstream import Call, Reply, in_order


def history():
    roles = ("user", "assistant")
    pairs = (pair for turn in old_turns() for pair in zip(roles, turn, strict=True))
    return [{"role": role, "content": text} for role, text in pairs]


def sent(items, **fields):
    """The items that the filter passes on. It must leave the given ones as they were."""
    before = copy.deepcopy(items)
    data = CallModelData(ModelInputData(items, SYSTEM), Agent("helper", **fields), None)
    passed = run(FitInput(BUDGET)(data))
    assert items == before and passed.instructions == SYSTEM
    return passed.input


def test_kept_items_are_the_callers_objects_and_edited_ones_keep_their_fields():
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}", "detail": "low"}
    question = {"role": "user", "content": [{"type": "input_text", "text": QUESTION}, image]}
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "f", "arguments": "{}"}
    result = {"type": "function_call_output", "id": "o1", "call_id": "c1", "output": read_log("a")}
    passed = sent([*history(), question, reasoning, call, result])

    assert FACT in passed[-4]["content"][0]["text"]
    assert passed[-4]["content"][-2:] == question["content"]
    assert passed[-3] is reasoning and passed[-2] is call
    assert passed[-1]["output"].startswith("[COMPRESSED]")
    assert {**passed[-1], "output": result["output"]} == result


def test_handoffs_and_the_output_schema_count():
    class Answer(BaseModel):
        port: int = Field(description=prose(0, 2500))

    other = Agent("other", handoff_description=prose(0, 2500))
    for fields in ({"output_type": Answer}, {"handoffs": [other]}, {"handoffs": [handoff(other)]}):
        with pytest.raises(ctxmem.BudgetError):
            sent([{"role": "user", "content": QUESTION}], **fields)


def test_a_deferred_tool_does_not_count():
    items = [{"role": "user", "content": QUESTION}]
    tool = function_tool(read_log, description_override=prose(0, 2500), defer_loading=True)
    assert sent(items, tools=[tool, ToolSearchTool()]) == items


def test_a_session_keeps_the_originals(upstream):
    async def talk():
        session = SQLiteSession("ana")
        await session.add_items(history())
        await Runner.run(agent, QUESTION, session=session, run_config=config)
        return await session.get_items()

    agent = Agent("helper", model=agents_model(upstream.url, "responses"))
    config = RunConfig(call_model_input_filter=FitInput(BUDGET))
    *stored, _ = run(talk())
    assert stored == [*history(), {"role": "user", "content": QUESTION}]
    (exchange,) = upstream.exchanges
    assert exchange.tokens <= BUDGET and FACT in exchange.text


def test_a_result_whose_call_is_on_the_server_is_sent(upstream):
    call = Call("write_file", {"path": "a", "content": "b"})
    upstream.model = in_order(Reply(calls=[call]), Reply(text="Done."))
    model = agents_model(upstream.url, "responses")
    agent = Agent("helper", model=model, tools=[function_tool(write_file)])
    config = RunConfig(call_model_input_filter=FitInput(BUDGET))
    run(Runner.run(agent, "Write.", auto_previous_response_id=True, run_config=config))

    body = upstream.exchanges[-1].body
    assert body["previous_response_id"] and [i["call_id"] for i in body["input"]] == [call.id]


@pytest.mark.parametrize("other", [None, lambda data: data.model_data], ids=["none", "another"])
def test_a_run_without_the_filter_cannot_look_up_the_run_before_it(upstream, other):
    async def both():
        own = RunConfig(call_model_input_filter=fit)
        await Runner.run(agent, [*history(), {"role": "user", "content": "Hi."}], run_config=own)
        await Runner.run(agent, "Hi.", run_config=RunConfig(call_model_input_filter=other))

    search = Reply(calls=[Call("ctxmem_search", {"query": "staging database port"})])
    again = Reply(calls=[Call("ctxmem_search", {"query": "staging database port"})])
    upstream.model = in_order(search, Reply(text="Done."), again, Reply(text="Done."))
    fit = FitInput(BUDGET, lookup_tools=True)
    agent = Agent("helper", model=agents_model(upstream.url, "responses"), tools=fit.tools)
    run(both())

    assert FACT in upstream.exchanges[1].blocks[-1].text
    assert upstream.exchanges[3].blocks[-1].text.startswith("Error")
