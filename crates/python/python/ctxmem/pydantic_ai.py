"""A capability that fits what a Pydantic AI agent sends to its model into a budget."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.settings import ModelSettings

from ._adapter.entries import Entry, Json, as_json, text_part
from ._adapter.fitters import Body, Fitters
from ._adapter.pydantic_ai_messages import to_entries, to_messages
from ._adapter.requests import Request, function_tool

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import Context, Settings

__all__ = ["FitHistory"]


class FitHistory(AbstractCapability[Any]):
    """Fits the history of each model request into a budget.

    What a `ProcessHistory` function returns replaces the run's history, so that whatever it leaves
    out is lost. This changes only what is sent, and `all_messages()` keeps everything.

    Args:
        budget: The most tokens that a prompt may have, instructions and tools included.
        lookup_tools: Whether the model gets tools to search and read what was left out.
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
        self._last_request: Body | None = None

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> FitHistory:
        """Each run has its own copy, so that a lookup reads no other run's history."""
        own = copy.copy(self)
        own._last_request = None
        return own

    def get_toolset(self) -> FunctionToolset[Any] | None:
        tools = [self._lookup_tool(definition) for definition in self._fitters.lookups]
        return FunctionToolset(tools, id="ctxmem") if tools else None

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        whole = _read(request_context)
        if not whole.has_dialogue:
            return request_context
        self._last_request = body = whole.body()
        fitted = (await self._fitters.afit(body)).request
        # The first entry holds the instructions, which are sent apart from the messages.
        messages = list(to_messages(whole.restore(fitted)[1:]))
        settings = _with_thinking(request_context, whole.new_thinking(fitted))
        return replace(request_context, messages=messages, model_settings=settings)

    def _lookup_tool(self, definition: Json) -> Tool[Any]:
        name = definition["name"]

        async def look_up(**arguments: Any) -> str:
            if self._last_request is None:
                return "Error: there is no history to look in yet. Make the call again."
            run_tool = self._fitters.run_tool
            return await asyncio.to_thread(run_tool, self._last_request, name, arguments)

        return Tool.from_schema(look_up, name, definition["description"], definition["parameters"])


def _read(request: ModelRequestContext) -> Request:
    parameters, model = request.model_request_parameters, request.model
    instructions = "\n\n".join(part.content for part in parameters.instruction_parts or [])
    entries = [Entry(None, "system", [text_part(None, instructions)])]
    entries += to_entries(request.messages)
    offered = [t for t in parameters.function_tools if _is_offered(t, request)]
    tools = [
        function_tool(tool.name, tool.description, tool.parameters_json_schema)
        for tool in offered + parameters.output_tools
    ]
    if (output := parameters.output_object) and not parameters.output_tools:
        tools.append(function_tool("response", output.description, output.json_schema))
    anthropic = {"thinking": _thinking(request)} if model.system == "anthropic" else None
    return Request(entries, as_json(tools), model.model_name, anthropic)


def _is_offered(tool: Any, request: ModelRequestContext) -> bool:
    revealed = request.model_request_parameters.revealed_tool_names
    return not tool.defer_loading or tool.name in revealed


def _settings(request: ModelRequestContext) -> Json:
    return {**(request.model.settings or {}), **(request.model_settings or {})}


def _thinking(request: ModelRequestContext) -> Json | None:
    """Anthropic's `thinking`, from whichever of the three settings for it is in force."""
    settings = _settings(request)
    own = (settings.get("extra_body") or {}).get("thinking") or settings.get("anthropic_thinking")
    if own or settings.get("thinking") is None:
        return cast("Json | None", own)
    if settings["thinking"] is False:
        return {"type": "disabled"}
    if request.model.profile.get("anthropic_supports_adaptive_thinking"):
        display = settings.get("anthropic_thinking_display") or "summarized"
        return {"type": "adaptive", "display": display}
    return {"type": "enabled"}


def _with_thinking(request: ModelRequestContext, thinking: Json | None) -> ModelSettings | None:
    # Pydantic AI picks the budget for a model with no adaptive thinking, which binds no blocks.
    if thinking is None or thinking["type"] == "enabled" and "budget_tokens" not in thinking:
        return request.model_settings
    settings = {**_settings(request), "anthropic_thinking": thinking}
    if "thinking" in (settings.get("extra_body") or {}):
        settings["extra_body"] = {**settings["extra_body"], "thinking": thinking}
    return cast(ModelSettings, settings)
