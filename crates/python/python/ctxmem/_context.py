"""What a fit gives."""

import json
from functools import cached_property
from typing import Any


class Receipt(dict[str, Any]):
    """What went into a context and why. Its keys are attributes too, and `str` gives a short report."""

    strategy: str
    tokenizer: str
    estimated: bool
    budget: int
    tokens: int
    original_tokens: int
    compactions: int
    parts: dict[str, int]
    messages: list[dict[str, Any]]
    facts: list[dict[str, Any]]
    quotes: list[dict[str, Any]]
    summaries: list[dict[str, Any]]
    memories: list[dict[str, Any]]
    _report: str = ""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __str__(self) -> str:
        return self._report


class Context:
    """The messages to send, and the account of how they were chosen.

    `messages` are dicts in the dialect of the input. `notes` say what the reader skipped or repaired,
    and what the sender has to do.
    """

    def __init__(
        self, messages: str, request: str | None, receipt: str, report: str, notes: list[str]
    ) -> None:
        self.messages: list[Any] = json.loads(messages)
        self.notes = notes
        self._request, self._receipt, self._report = request, receipt, report

    @cached_property
    def request(self) -> Any:
        """The whole request if one was given, with its system prompt and tools, and otherwise `messages`."""
        return self.messages if self._request is None else json.loads(self._request)

    @cached_property
    def receipt(self) -> Receipt:
        """What was kept, quoted, summarised, shortened or left out."""
        receipt = Receipt(json.loads(self._receipt))
        receipt._report = self._report
        return receipt

    def __repr__(self) -> str:
        return f"<ctxmem.Context: {len(self.messages)} messages, {self.receipt.tokens} of {self.receipt.budget} tokens>"
