"""LangMem's short-term memory: `summarize_messages` with a running summary."""

import copy

from harness import Harness, Message
from langchain_bridge import HarnessModel, TokenCounter, from_langchain, to_langchain
from langchain_core.messages import AnyMessage
from langmem.short_term import RunningSummary, summarize_messages
from langmem.short_term.summarization import DEFAULT_FINAL_SUMMARY_PROMPT

# Half, since the questions are about old turns. The prompts name no length, so the
# reply limit enforces it.
SUMMARY_SHARE = 0.5
# `max_tokens` also caps what the summariser reads, and the rest is dropped unread.
READS_EVERYTHING = 1 << 30


class Summary:
    def __init__(self, harness: Harness, room: int) -> None:
        self.room = room
        self.count = TokenCounter(harness)
        self.model = HarnessModel(harness=harness, max_tokens=max(1, int(room * SUMMARY_SHARE)))
        self.messages: list[AnyMessage] = []
        self.running: RunningSummary | None = None

    def hear(self, message: Message) -> None:
        self.messages = [*self.messages, to_langchain(message)]

    def context(self) -> list[Message]:
        # LangMem summarises up to the message that crosses its mark, even the one to be answered.
        waiting = [message for message in self.messages[-1:] if message.type == "human"]
        room = self.room - self.count(waiting)
        # Its mark leaves the summary out of account.
        summary = self.running.summary if self.running else ""
        mark = room - self.summary_size(summary)
        left_after = room - self.summary_size("") - self.model.max_tokens
        result = summarize_messages(
            self.messages[: len(self.messages) - len(waiting)],
            running_summary=self.running,
            model=self.model,
            max_tokens=READS_EVERYTHING,
            max_tokens_before_summary=max(1, mark),
            # Only the difference from `max_tokens` is used: what may stay beside a new summary.
            max_summary_tokens=READS_EVERYTHING - max(1, left_after),
            token_counter=self.count,
        )
        self.running = result.running_summary
        return [from_langchain(message) for message in result.messages + waiting]

    def summary_size(self, summary: str) -> int:
        return self.count(DEFAULT_FINAL_SUMMARY_PROMPT.format_messages(summary=summary))

    def fork(self) -> "Summary":
        return copy.copy(self)
