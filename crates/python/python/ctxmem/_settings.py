"""The settings of a fit."""

import datetime
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

# A number of tokens, or text such as "32k".
Tokens: TypeAlias = int | str
# From a prompt to a model's reply. Only the async calls take one that is itself async.
Summariser: TypeAlias = Callable[[str], str | Awaitable[str]]


class Settings(TypedDict, total=False):
    """The flags of `ctxmem fit` besides the budget. Where a flag names a file, the setting is its text."""

    window: Tokens | None
    reserve: Tokens | float | None
    strategy: str | None
    turns: int | None
    model: str | None
    tokenizer: str | os.PathLike[str] | None
    format: str | None
    chat: int | str | None
    tools: Iterable[Any] | None
    state: str | None
    pin: Iterable[int] | None
    shelf_life: str | Mapping[str, Any] | None
    now: str | datetime.date | None
    compact_at: float | None
    compact_to: float | None
    shares: str | Mapping[str, float] | None
    stand_in: Literal["stub", "excerpt", "summary", "batch-summary"] | None
    handles: Literal["always", "auto", "never"] | None
    summariser: Literal["extractive", "model"] | Summariser | None
    summarizer: Literal["extractive", "model"] | Summariser | None
    prompt: str | None
    summary_window: Tokens | None
    offline: bool | None
    embedder: str | os.PathLike[str] | None
    embedding_model: str | os.PathLike[str] | None
    embedding_url: str | None
    search: Literal["keyword", "vector", "both"] | None
    rerank: bool | None
    rerank_model: str | os.PathLike[str] | None
