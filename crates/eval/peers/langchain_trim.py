"""LangChain's `trim_messages`."""

import copy

from harness import Harness, Message
from langchain_bridge import TokenCounter, from_langchain, to_langchain
from langchain_core.messages import AnyMessage, trim_messages


class Trim:
    def __init__(self, harness: Harness, room: int) -> None:
        self.room = room
        self.count = TokenCounter(harness)
        self.messages: list[AnyMessage] = []

    def hear(self, message: Message) -> None:
        self.messages = [*self.messages, to_langchain(message)]

    def context(self) -> list[Message]:
        kept = trim_messages(
            self.messages,
            max_tokens=self.room,
            token_counter=self.count,
            strategy="last",
            start_on="human",
        )
        return [from_langchain(message) for message in kept]

    def fork(self) -> "Trim":
        return copy.copy(self)
