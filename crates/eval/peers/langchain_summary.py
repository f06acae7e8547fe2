"""LangChain's `SummarizationMiddleware`, called as an agent calls it: before each model call."""

import copy
from typing import Any

from harness import Harness, Message
from langchain.agents.middleware import SummarizationMiddleware
from langchain_bridge import HarnessModel, TokenCounter, from_langchain, to_langchain
from langgraph.graph.message import add_messages
from langgraph.runtime import Runtime

# Half, since the questions are about old turns. The prompts name no length, so the
# reply limit enforces it.
SUMMARY_SHARE = 0.5
KEPT_SHARE = 0.3


class Summary:
    def __init__(self, harness: Harness, room: int) -> None:
        self.middleware: SummarizationMiddleware[Any, Any] = SummarizationMiddleware(
            HarnessModel(harness=harness, max_tokens=max(1, int(room * SUMMARY_SHARE))),
            trigger=("tokens", room + 1),
            keep=("tokens", max(1, int(room * KEPT_SHARE))),
            token_counter=TokenCounter(harness),
            # The default drops all but the last 4,000 tokens, and the earlier summary first.
            trim_tokens_to_summarize=None,
        )
        self.messages: Any = []

    def hear(self, message: Message) -> None:
        self.messages = [*self.messages, to_langchain(message)]

    def context(self) -> list[Message]:
        update = self.middleware.before_model({"messages": self.messages}, Runtime())
        if update:
            self.messages = add_messages(self.messages, update["messages"])
        return [from_langchain(message) for message in self.messages]

    def fork(self) -> "Summary":
        return copy.copy(self)
