"""Middleware that fits what a LangChain agent sends to its model into a budget."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ._adapter.entries import CACHE_MARK, Json, as_json
from ._adapter.fitters import Body, Fitters
from ._adapter.langchain_messages import to_entry, to_message
from ._adapter.requests import Request, function_tool

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import Context, Settings

__all__ = ["FitMiddleware"]

_THINKING_BINDING_BETA = "thinking-binding-controls-2026-08-01"


class FitMiddleware(AgentMiddleware[Any, Any, Any]):
    """Fits each model call of `create_agent` into a budget. The agent's state keeps everything.

    Put it last in `middleware`, so that it counts what the others add.

    Args:
        budget: The most tokens that a prompt may have, system prompt and tools included.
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
        self.tools = [_lookup_tool(definition) for definition in self._fitters.lookups]

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        whole = _read(request)
        if not whole.has_dialogue:
            return handler(request)
        body = whole.body()
        response = handler(_fitted(request, whole, self._fitters.fit(body)))
        return self._with_lookups(response, body)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        whole = _read(request)
        if not whole.has_dialogue:
            return await handler(request)
        body = whole.body()
        response = await handler(_fitted(request, whole, await self._fitters.afit(body)))
        if not self.tools:
            return response
        return await asyncio.to_thread(self._with_lookups, response, body)

    def _with_lookups(self, response: ModelResponse[Any], body: Body) -> ModelResponse[Any]:
        """Answers the reply's lookups here, where the history that the model was shown is known.

        Other middleware may have changed that history, so the state's would not match the handles.
        The agent runs only the calls that have no result yet.
        """
        names = {tool.name for tool in self.tools}
        replies = [message for message in response.result if isinstance(message, AIMessage)]
        results = [
            ToolMessage(
                self._fitters.run_tool(body, call["name"], call["args"]),
                tool_call_id=call["id"],
                name=call["name"],
            )
            for reply in replies
            for call in reply.tool_calls
            if call["name"] in names
        ]
        return replace(response, result=[*response.result, *results]) if results else response


def _lookup_tool(definition: Json) -> BaseTool:
    def unanswered(**_: object) -> str:
        # Reached only by a call that did not come through the middleware, which has no history.
        return "Error: this call was not answered. Make it again."

    return StructuredTool(
        name=definition["name"],
        description=definition["description"],
        args_schema=definition["parameters"],
        func=unanswered,
    )


def _read(request: ModelRequest[Any]) -> Request:
    model, settings = request.model, request.model_settings
    prompt = [request.system_message] if request.system_message else []
    entries = [to_entry(message) for message in [*prompt, *request.messages]]
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    name = next((name for name in names if isinstance(name, str)), None)
    tools = [_definition(tool) for tool in request.tools if not _is_deferred(tool)]
    tools += _output_schemas(request.response_format)
    anthropic = None
    if "anthropic" in getattr(model, "_llm_type", ""):
        fields = {**getattr(model, "model_kwargs", {}), **settings}
        thinking = getattr(model, "thinking", None) or fields.get("thinking")
        anthropic = {"thinking": thinking, CACHE_MARK: fields.get(CACHE_MARK)}
    return Request(entries, as_json(tools), name, anthropic)


def _is_deferred(tool: BaseTool | Json) -> bool:
    """Whether the provider keeps the tool out of the prompt until the model searches for it."""
    return bool((tool if isinstance(tool, dict) else tool.extras or {}).get("defer_loading"))


def _definition(tool: BaseTool | Json) -> Json:
    if isinstance(tool, dict):
        return tool
    mark = (tool.extras or {}).get(CACHE_MARK)
    return convert_to_openai_tool(tool) | ({CACHE_MARK: mark} if mark else {})


def _output_schemas(response_format: Any) -> list[Json]:
    """The schema of a structured response costs about as much as a tool, however it is sent."""
    if response_format is None:
        return []
    specs = ToolStrategy(getattr(response_format, "schema", response_format)).schema_specs
    return [function_tool("response", spec.description, spec.json_schema) for spec in specs]


def _fitted(request: ModelRequest[Any], whole: Request, context: Context) -> ModelRequest[Any]:
    messages = [to_message(entry) for entry in whole.restore(context.request)]
    request = request.override(messages=messages[1:] if request.system_message else messages)
    thinking = whole.new_thinking(context.request)
    if thinking is None:
        return request
    settings = dict(request.model_settings)
    betas = settings.pop("betas", None) or getattr(request.model, "betas", None) or []
    changes = {"thinking": thinking, "betas": [*dict.fromkeys([*betas, _THINKING_BINDING_BETA])]}
    return request.override(model=request.model.model_copy(update=changes), model_settings=settings)
