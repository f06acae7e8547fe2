"""An input filter that fits what an agent of the OpenAI Agents SDK sends into a budget."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from agents import (
    Agent,
    AgentOutputSchema,
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    Tool,
    handoff,
)
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext

from ._adapter.entries import Json
from ._adapter.fitters import Body, Fitters
from ._json import dumps

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import Context, Settings

__all__ = ["FitInput"]

# The SDK gives a filter nothing that names the run, but runs a turn's tools in the filter's task
# or in tasks that it starts.
_last_call: ContextVar[tuple[FitInput, object, Body]] = ContextVar("ctxmem_last_call")


class FitInput:
    """A `call_model_input_filter` that fits each model call into a budget.

    The run's items and its session keep everything.

    Args:
        budget: The most tokens that a prompt may have, instructions and tools included.
        lookup_tools: Whether `tools` has the tools with which the model searches and reads what
            was left out. Add those to the agent's own.
        on_fit: Called with each `Context`, whose `receipt` says what was sent and why.
        **settings: As for `ctxmem.fit`.
    """

    def __init__(
        self,
        budget: int | str | None = None,
        *,
        lookup_tools: bool = False,
        on_fit: Callable[[Context], object] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._fitters = Fitters(budget, lookup_tools, on_fit, settings)
        self.tools: list[Tool] = [
            FunctionTool(
                tool["name"],
                tool["description"],
                tool["parameters"],
                self._look_up,
                strict_json_schema=False,
            )
            for tool in self._fitters.lookups
        ]

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        given, agent = data.model_data, data.agent
        model = agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)
        fields = {
            "model": model if isinstance(model, str) else None,
            "instructions": given.instructions,
            "tools": await _definitions(agent, data.context),
        }
        items = json.loads(dumps(given.input))
        fields = {name: value for name, value in fields.items() if value}
        body = Body("openai-responses", fields, items)
        if self.tools:
            _last_call.set((self, data.context, body))
        if not items or _answers_an_unseen_call(items):
            return given
        fitted = (await self._fitters.afit(body)).request["input"]
        return ModelInputData(_own_items(fitted, items, given.input), given.instructions)

    async def _look_up(self, run: ToolContext[Any], arguments: str) -> str:
        owner, context, body = _last_call.get((None, None, None))
        # A task keeps the variable after its run, and may go on to serve someone else.
        is_filtered = run.run_config is not None and run.run_config.call_model_input_filter
        if body and owner is self and context is run.context and is_filtered:
            asked = _user_contents(json.loads(dumps(run.turn_input)))
            if _user_contents(body.messages)[: len(asked)] == asked:
                lookup = self._fitters.run_tool
                return await asyncio.to_thread(lookup, body, run.tool_name, arguments)
        return "Error: the history of this run cannot be looked up."


async def _definitions(agent: Agent[Any], context: object) -> list[Json]:
    """The agent's tools, handoffs and output schema. A deferred tool costs nothing until loaded."""
    tools = await agent.get_all_tools(RunContextWrapper(context))
    found = [
        (tool.name, getattr(tool, "description", ""), getattr(tool, "params_json_schema", {}))
        for tool in tools
        if not getattr(tool, "defer_loading", False)
    ]
    for target in agent.handoffs:
        way = target if isinstance(target, Handoff) else handoff(target)
        found.append((way.tool_name, way.tool_description, way.input_json_schema))
    output = agent.output_type
    if output is not None and output is not str:
        schema = output if isinstance(output, AgentOutputSchemaBase) else None
        schema = schema or AgentOutputSchema(output, strict_json_schema=False)  # type: ignore[arg-type]
        if not schema.is_plain_text():
            found.append(("response", "", schema.json_schema()))
    return [
        {"type": "function", "name": name, "description": description, "parameters": parameters}
        for name, description, parameters in found
    ]


def _answers_an_unseen_call(items: Sequence[Json]) -> bool:
    """With `previous_response_id` or `conversation_id`, the provider has the rest of the history."""
    linked = [item for item in items if item.get("call_id")]
    only_results = all(item.get("type", "").endswith("_output") for item in linked)
    return only_results and "call_id" in items[-1]


def _own_items(fitted: Sequence[Json], views: Sequence[Json], own: Sequence[Any]) -> list[Any]:
    """`fitted`, with the caller's own object for each item that is unchanged."""
    items, end = [], len(views)
    for item in reversed(fitted):
        place = next((at for at in reversed(range(end)) if views[at] == item), None)
        items.append(item if place is None else own[place])
        end = end if place is None else place
    return items[::-1]


def _user_contents(items: Sequence[Json]) -> list[object]:
    return [item.get("content") for item in items if item.get("role") == "user"]
