"""What each of the three APIs has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cache import PromptCache
from .exchange import Block, Exchange, Json, Refusal, canonical


class Event(NamedTuple):
    name: str | None
    data: Json | str
    is_text: bool = False


class Api(ABC):
    def __init__(self) -> None:
        self.cache = PromptCache()

    @abstractmethod
    def read(self, exchange: Exchange) -> list[Block]:
        """The prompt as the model gets it. Raises a `Refusal` if the request is invalid."""

    @abstractmethod
    def check_size(self, exchange: Exchange, window: int) -> None:
        """Raises this API's own error for a request that is too long."""

    @abstractmethod
    def answer(self, exchange: Exchange) -> Json:
        """The whole response."""

    @abstractmethod
    def events(self, exchange: Exchange, answer: Json) -> Iterator[Event]:
        """The same response as a stream."""

    def use_cache(self, blocks: Sequence[Block]) -> tuple[int, int]:
        return self.cache.automatic(blocks)

    def error(self, refusal: Refusal) -> Json:
        fields = {"type": "invalid_request_error", "param": None, "code": refusal.code}
        return {"error": {"message": str(refusal), **fields}}


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] if "text" in part else canonical(part) for part in content)
    return content or ""


def definitions(tools: Sequence[Json], schema_field: str) -> list[Block]:
    blocks = []
    for tool in tools:
        if "name" not in tool or schema_field not in tool:
            raise Refusal(f"tools: a function needs `name` and `{schema_field}`")
        text = tool.get("description", "") + canonical(tool[schema_field].get("properties", {}))
        is_marked = bool(tool.get("cache_control"))
        blocks.append(Block("system", "definition", text, tool["name"], is_marked=is_marked))
    if len({block.name for block in blocks}) < len(blocks):
        raise Refusal("tools: Tool names must be unique.")
    return blocks
