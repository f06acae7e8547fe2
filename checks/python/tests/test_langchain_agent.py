"""A LangChain agent with a tool works through the proxy, on each of its three APIs."""

import uuid
from typing import Any

import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from binary import Server
from sdk_clients import BAD_REQUEST, REPLY_TOKENS
from talk import BUDGET, RULE, SYSTEM, TOOL_DESCRIPTION, question, read_file
from upstream import Json, Upstream

APIS = ["chat", "responses", "messages"]
TURNS = 15


def agent_at(url: str, api: str) -> Any:
    common: Json = {"api_key": uuid.uuid4().hex, "max_retries": 0, "max_tokens": REPLY_TOKENS}
    model: Any
    middleware: list[Any] = []
    if api == "messages":
        claude: Json = {"model": "claude-sonnet-4-6", "thinking": {"type": "adaptive"}}
        model = ChatAnthropic(base_url=url, **claude, **common)
        middleware.append(AnthropicPromptCachingMiddleware())
    else:
        common["use_responses_api"] = api == "responses"
        model = ChatOpenAI(model="gpt-5", base_url=f"{url}/v1", **common)
    tools = [StructuredTool.from_function(read_file, description=TOOL_DESCRIPTION)]
    return create_agent(
        model, tools, system_prompt=SYSTEM, middleware=middleware, checkpointer=InMemorySaver()
    )


def work(agent: Any, streams: bool) -> list[Any]:
    """The agent's messages after all turns."""
    thread = {"configurable": {"thread_id": "1"}}
    for turn in range(TURNS):
        asked = {"messages": [{"role": "user", "content": question(turn)}]}
        if streams:
            assert len(list(agent.stream(asked, thread, stream_mode="messages"))) > 3
        else:
            agent.invoke(asked, thread)
    return agent.get_state(thread).values["messages"]


@pytest.mark.parametrize("api", APIS)
def test_the_agent_outlasts_the_window(
    proxy: Server, upstream: Upstream, api: str, streams: bool
) -> None:
    messages = work(agent_at(proxy.url, api), streams)
    sent = upstream.exchanges
    assert upstream.refusals == []
    assert {bool(exchange.body.get("stream")) for exchange in sent} == {streams}
    assert all(api in exchange.path and exchange.tokens <= BUDGET for exchange in sent)
    assert [m.text for m in messages if m.type == "ai"] == [e.reply.text for e in sent]
    assert [m.text for m in messages if m.type == "tool"] == [
        read_file(**call.arguments) for exchange in sent for call in exchange.reply.calls
    ]
    assert RULE in sent[-1].text


@pytest.mark.parametrize("api", APIS)
def test_the_agent_overflows_without_the_proxy(upstream: Upstream, api: str) -> None:
    with pytest.raises(BAD_REQUEST, match="context|too long"):
        work(agent_at(upstream.url, api), streams=False)
