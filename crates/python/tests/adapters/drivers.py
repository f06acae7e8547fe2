"""Each framework's real agent and model classes behind one interface, for the tests they share."""

import asyncio

import agents
import pydantic_ai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from samples import BUDGET, SYSTEM, read_log, write_file

from ctxmem.langchain import FitMiddleware
from ctxmem.openai_agents import FitInput
from ctxmem.pydantic_ai import FitHistory

GPT, CLAUDE = "gpt-5", "claude-opus-5-5"
# One loop for all tests, since the frameworks keep their HTTP clients between agents.
LOOP = asyncio.new_event_loop()
run = LOOP.run_until_complete


def langchain_model(url, api, **options):
    options |= {"api_key": "test", "max_retries": 0}
    if api == "anthropic":
        options.setdefault("thinking", {"type": "adaptive"})
        return ChatAnthropic(model=CLAUDE, base_url=url, max_tokens=1000, **options)
    return ChatOpenAI(
        model=GPT, base_url=f"{url}/v1", use_responses_api=api == "responses", **options
    )


def agents_model(url, api):
    client = AsyncOpenAI(base_url=f"{url}/v1", api_key="test", max_retries=0)
    kind = agents.OpenAIChatCompletionsModel if api == "chat" else agents.OpenAIResponsesModel
    return kind(GPT, client)


def pydantic_model(url, api, **settings):
    if api == "anthropic":
        settings = {"max_tokens": 1000, **(settings or {"thinking": True})}
        provider = AnthropicProvider(base_url=url, api_key="test")
        return AnthropicModel(CLAUDE, provider=provider, settings=settings)
    kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
    return kind(GPT, provider=OpenAIProvider(base_url=f"{url}/v1", api_key="test"))


class Driver:
    """One agent with one adapter, or with none if the budget is None. Each user has a history."""

    def __init__(self, url, api, mode="async"):
        self.url, self.api, self.mode = url, api, mode
        self.histories = {}

    def start(self, budget=BUDGET, system=SYSTEM, tools=(read_log, write_file), **options):
        self.build(budget and self.adapter(budget, **options), system, list(tools))
        return self

    def say(self, text, user="ana"):
        if self.mode == "sync":
            return self.say_sync(text, user)
        return run(self.say_async(text, user))


class LangChain(Driver):
    adapter = FitMiddleware
    output_version = None

    def build(self, adapter, system, tools):
        self.agent = create_agent(
            langchain_model(self.url, self.api, output_version=self.output_version),
            tools,
            system_prompt=system,
            middleware=[adapter] if adapter else [],
            checkpointer=InMemorySaver(),
        )

    def seed(self, turns, user="ana"):
        messages = [m for said, reply in turns for m in (HumanMessage(said), AIMessage(reply))]
        self.histories[user] = messages

    def arguments(self, text, user):
        messages = [*self.histories.pop(user, []), HumanMessage(text)]
        return {"messages": messages}, {"configurable": {"thread_id": user}}

    def say_sync(self, text, user):
        return self.agent.invoke(*self.arguments(text, user))["messages"][-1].text

    async def say_async(self, text, user):
        if self.mode == "stream":
            async for _ in self.agent.astream(*self.arguments(text, user), stream_mode="messages"):
                pass
        else:
            await self.agent.ainvoke(*self.arguments(text, user))
        return self.stored(user)[-1].text

    def stored(self, user="ana"):
        return self.agent.get_state({"configurable": {"thread_id": user}}).values["messages"]

    def stored_text(self):
        return "\n".join(f"{m.text} {getattr(m, 'tool_calls', '')}" for m in self.stored())


class LangChainV1(LangChain):
    """Replies are kept in LangChain's standard blocks, and not in the provider's."""

    output_version = "v1"


class OpenAIAgents(Driver):
    adapter = FitInput

    def build(self, adapter, system, tools):
        tools = [*map(agents.function_tool, tools), *(adapter.tools if adapter else [])]
        model = agents_model(self.url, self.api)
        self.agent = agents.Agent("helper", instructions=system, model=model, tools=tools)
        self.config = agents.RunConfig(call_model_input_filter=adapter or None)

    def seed(self, turns, user="ana"):
        self.histories[user] = [
            {"role": role, "content": text}
            for turn in turns
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]

    def call(self, runner, text, user):
        items = [*self.histories.get(user, []), {"role": "user", "content": text}]
        return runner(self.agent, items, run_config=self.config, max_turns=30)

    def keep(self, result, user):
        self.histories[user] = result.to_input_list()
        return result.final_output

    def say_sync(self, text, user):
        return self.keep(self.call(agents.Runner.run_sync, text, user), user)

    async def say_async(self, text, user):
        if self.mode != "stream":
            return self.keep(await self.call(agents.Runner.run, text, user), user)
        result = self.call(agents.Runner.run_streamed, text, user)
        async for _ in result.stream_events():
            pass
        return self.keep(result, user)

    def stored_text(self):
        return str(self.histories["ana"])


class PydanticAI(Driver):
    adapter = FitHistory

    def build(self, adapter, system, tools):
        self.agent = pydantic_ai.Agent(
            pydantic_model(self.url, self.api),
            instructions=system,
            tools=tools,
            capabilities=[adapter] if adapter else [],
        )

    def seed(self, turns, user="ana"):
        self.histories[user] = [
            message
            for said, reply in turns
            for message in (ModelRequest([UserPromptPart(said)]), ModelResponse([TextPart(reply)]))
        ]

    def keep(self, result, user):
        self.histories[user] = result.all_messages()
        return result.output

    def say_sync(self, text, user):
        return self.keep(self.agent.run_sync(text, message_history=self.histories.get(user)), user)

    async def say_async(self, text, user):
        async def drain(_, events):
            async for _ in events:
                pass

        history, handler = self.histories.get(user), drain if self.mode == "stream" else None
        result = await self.agent.run(text, message_history=history, event_stream_handler=handler)
        return self.keep(result, user)

    def stored_text(self):
        return "\n".join(str(vars(p)) for m in self.histories["ana"] for p in m.parts)
