"""The harness as an adapter sees it: the run's tokenizer and model, at the other end of a pipe."""

import json
import os
from typing import Any

# `role` and `content`, and where they apply `id`, `name`, `tool_calls` and `tool_call_id`.
Message = dict[str, Any]


class Harness:
    def __init__(self) -> None:
        # The pipes move to descriptors of their own, out of reach of packages that print or read.
        self._orders = os.fdopen(os.dup(0), "rb")
        self._reports = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def count(self, message: Message) -> int:
        """The tokens that a message adds to a request."""
        self.send({"count": message})
        return self.receive()

    def count_text(self, text: str) -> int:
        """The tokens in a bare text."""
        self.send({"count_text": text})
        return self.receive()

    def complete(self, messages: list[Message], max_tokens: int | None = None) -> str:
        """The reply of the run's model, of at most `max_tokens`, or else of the budget."""
        self.send({"complete": {"messages": messages, "max_tokens": max_tokens}})
        return self.receive()

    def send(self, report: dict[str, Any]) -> None:
        self._reports.write(json.dumps(report).encode() + b"\n")
        self._reports.flush()

    def receive(self) -> Any:
        line = self._orders.readline()
        if not line:
            # The harness has gone. A plain exit would wait for the packages' threads.
            os._exit(0)
        return json.loads(line)
