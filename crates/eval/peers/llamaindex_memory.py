"""LlamaIndex's `Memory`: its queue alone, and with its block of extracted facts."""

import copy
from collections.abc import Sequence
from typing import Any

from harness import Harness, Message
from llama_index.core.llms import ChatMessage, ChatResponse, CustomLLM, LLMMetadata
from llama_index.core.memory import FactExtractionMemoryBlock, Memory
from llama_index.core.memory.memory import DEFAULT_MEMORY_BLOCKS_TEMPLATE
from llama_index.core.storage.chat_store.base_db import MessageStatus

FLUSHED_SHARE = 0.1
FACTS_SHARE = 0.5
# A sentence and its tags. The block limits how many facts it has, and not their size.
TOKENS_PER_FACT = 25

# The package imports its database driver and its templates on first use, which would be timed.
Memory.from_defaults(tokenizer_fn=list).get()
DEFAULT_MEMORY_BLOCKS_TEMPLATE.format_messages(memory_blocks=[])


class Bridge:
    """The harness's messages and tokenizer in LlamaIndex's types."""

    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.heard: dict[str, Message] = {}
        self.sizes: dict[str, int] = {}

    def to_llamaindex(self, message: Message) -> ChatMessage:
        # The package counts a message as its text and `str(additional_kwargs)`. Pricing the latter
        # as the rest of the message (role, name, tool calls) makes its sum the harness's.
        text, label = message["content"], {"id": message["id"]}
        self.heard[message["id"]] = message
        self.sizes[str(label)] = max(0, self.harness.count(message) - len(self.tokens(text)))
        return ChatMessage(role=message["role"], content=text, additional_kwargs=label)

    def from_llamaindex(self, message: ChatMessage) -> Message:
        heard = self.heard.get(message.additional_kwargs.get("id", ""), {})
        return {**heard, "role": message.role.value, "content": message.content or ""}

    def tokens(self, text: str) -> list[None]:
        if text not in self.sizes:
            self.sizes[text] = self.harness.count_text(text)
        return [None] * self.sizes[text]


class HarnessModel(CustomLLM):
    bridge: Bridge

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(is_chat_model=True)

    def chat(self, messages: Sequence[ChatMessage], **_options: Any) -> ChatResponse:
        text = self.bridge.harness.complete([self.bridge.from_llamaindex(m) for m in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=text))

    def complete(self, *_arguments: Any, **_options: Any) -> Any:
        raise NotImplementedError("the harness's model only chats")

    def stream_complete(self, *_arguments: Any, **_options: Any) -> Any:
        raise NotImplementedError("the harness's model only chats")


class Queue:
    # The default of 0.7 would leave room for blocks that this arm does not have.
    history_share = 1.0

    def __init__(self, harness: Harness, room: int) -> None:
        self.room = room
        self.bridge = Bridge(harness)
        self.memory = self.new_memory(memory_blocks=self.blocks())

    def blocks(self) -> list[Any]:
        return []

    def new_memory(self, **contents: Any) -> Memory:
        return Memory.from_defaults(
            token_limit=self.room,
            token_flush_size=int(self.room * FLUSHED_SHARE),
            chat_history_token_ratio=self.history_share,
            tokenizer_fn=self.bridge.tokens,
            **contents,
        )

    def hear(self, message: Message) -> None:
        self.memory.put(self.bridge.to_llamaindex(message))

    def context(self) -> list[Message]:
        return [self.bridge.from_llamaindex(message) for message in self.memory.get()]

    def fork(self) -> "Queue":
        blocks: list[Any] = self.memory.memory_blocks
        fork = copy.copy(self)
        fork.memory = self.new_memory(
            chat_store=self.memory.sql_store,
            chat_history=self.memory.get_all(MessageStatus.ACTIVE),
            memory_blocks=[block.model_copy(update={"facts": [*block.facts]}) for block in blocks],
        )
        return fork


class Facts(Queue):
    history_share = 1 - FACTS_SHARE

    def blocks(self) -> list[Any]:
        # Its priority stays 0: at any other, the whole block is dropped when it does not fit.
        most = max(2, int(self.room * FACTS_SHARE / TOKENS_PER_FACT))
        return [FactExtractionMemoryBlock(llm=HarnessModel(bridge=self.bridge), max_facts=most)]
