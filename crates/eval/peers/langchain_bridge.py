"""The harness's messages, tokenizer and model in LangChain's types, which LangMem also uses."""

import json
from collections.abc import Iterable
from typing import Any

from harness import Harness, Message
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

ROLES = {"human": "user", "ai": "assistant"}


def to_langchain(message: Message) -> AnyMessage:
    fields = {"content": message["content"], "id": message.get("id"), "name": message.get("name")}
    match message["role"]:
        case "user":
            return HumanMessage(**fields)
        case "assistant":
            calls = [
                {"id": call["id"], "name": call["name"], "args": as_object(call["arguments"])}
                for call in message.get("tool_calls", [])
            ]
            return AIMessage(**fields, tool_calls=calls)
        case "tool":
            return ToolMessage(**fields, tool_call_id=message.get("tool_call_id", ""))
        case _:
            return SystemMessage(**fields)


def as_object(arguments: str) -> dict[str, Any]:
    """LangChain's arguments are always an object, whereas some tools take free text."""
    try:
        parsed = json.loads(arguments)
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": arguments}


def from_langchain(message: BaseMessage) -> Message:
    calls = [
        {"id": call["id"], "name": call["name"], "arguments": json.dumps(call["args"])}
        for call in getattr(message, "tool_calls", [])
    ]
    return {
        "id": message.id,
        "role": ROLES.get(message.type, message.type),
        "content": message.text,
        "name": message.name,
        "tool_calls": calls,
        "tool_call_id": getattr(message, "tool_call_id", None),
    }


class TokenCounter:
    """Asks the harness once for each message."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._sizes: dict[tuple[str | None, str, str], int] = {}

    def __call__(self, messages: Iterable[Any]) -> int:
        return sum(map(self._size, messages))

    def _size(self, message: BaseMessage) -> int:
        key = (message.id, message.type, str(message.content))
        if key not in self._sizes:
            self._sizes[key] = self._harness.count(from_langchain(message))
        return self._sizes[key]


class HarnessModel(SimpleChatModel):
    harness: Harness
    max_tokens: int

    @property
    def _llm_type(self) -> str:
        return "harness"

    def _call(self, messages: list[BaseMessage], *_rest: Any, **_options: Any) -> str:
        return self.harness.complete([from_langchain(each) for each in messages], self.max_tokens)
