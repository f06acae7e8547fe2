"""The official SDKs, each holding a conversation as an application would."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anthropic
import openai

from marks import MARK, with_moving_marks
from talk import SYSTEM, TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, question, read_file
from upstream import Call, Json

REPLY_TOKENS = 300
FUNCTION: Json = {"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA}
BAD_REQUEST = (openai.BadRequestError, anthropic.BadRequestError)


@dataclass
class Answer:
    text: str
    calls: list[Call]
    awaits_tools: bool
    prompt_tokens: int
    reply_tokens: int


class Client(ABC):
    """Resends its whole history. A streaming one leaves the assembly to the SDK's helper."""

    def __init__(self, url: str, streams: bool = False, **headers: str) -> None:
        self.key = f"sk-{uuid.uuid4().hex}"
        self.streams = streams
        self.history: list[Any] = []
        self.answers: list[Answer] = []
        self.fields: Json = {}
        self.on_text: Callable[[str], None] = lambda _: None
        own = {f"x-ctxmem-{name}": value for name, value in headers.items()}
        self.sdk = self.connect(url, api_key=self.key, default_headers=own, max_retries=0)
        self.sdk = self.sdk.with_options(timeout=30)

    def connect(self, url: str, **options: Any) -> Any:
        return openai.OpenAI(base_url=f"{url}/v1", **options)

    @abstractmethod
    def send(self) -> Answer:
        """Sends the history, and adds the reply to it."""

    @abstractmethod
    def add_results(self, results: dict[str, str]) -> None: ...

    def add_user(self, text: str) -> None:
        self.history.append({"role": "user", "content": text})

    def ask(self, text: str) -> Answer:
        self.add_user(text)
        return self._sent()

    def run_tools(self, answer: Answer) -> Answer:
        """Answers calls until the model makes no more."""
        while answer.calls:
            assert {call.name for call in answer.calls} == {TOOL}
            self.add_results({call.id: read_file(**call.arguments) for call in answer.calls})
            answer = self._sent()
        return answer

    def work(self, turns: range) -> None:
        for turn in turns:
            self.run_tools(self.ask(question(turn)))

    def _sent(self) -> Answer:
        self.answers.append(self.send())
        return self.answers[-1]


class OpenAiChat(Client):
    def send(self) -> Answer:
        request = {
            "model": "gpt-5",
            "messages": [{"role": "system", "content": SYSTEM}, *self.history],
            "tools": [{"type": "function", "function": {**FUNCTION, "strict": True}}],
            "max_completion_tokens": REPLY_TOKENS,
            **self.fields,
        }
        completions = self.sdk.chat.completions
        if self.streams:
            with completions.stream(**request, stream_options={"include_usage": True}) as stream:
                for event in stream:
                    if event.type == "content.delta" and event.delta:
                        self.on_text(event.delta)
                whole = stream.get_final_completion()
        else:
            whole = completions.create(**request)
        (choice,) = whole.choices
        self.history.append(choice.message)
        calls = [
            Call(call.function.name, json.loads(call.function.arguments), call.id)
            for call in choice.message.tool_calls or []
        ]
        usage = (whole.usage.prompt_tokens, whole.usage.completion_tokens)
        return Answer(choice.message.content or "", calls, choice.finish_reason != "stop", *usage)

    def add_results(self, results: dict[str, str]) -> None:
        for call, text in results.items():
            self.history.append({"role": "tool", "tool_call_id": call, "content": text})


class OpenAiResponses(Client):
    def send(self) -> Answer:
        request = {
            "model": "gpt-5",
            "instructions": SYSTEM,
            "input": self.history,
            "tools": [{"type": "function", **FUNCTION, "strict": False}],
            "store": False,
            "include": ["reasoning.encrypted_content"],
            **self.fields,
        }
        if self.streams:
            whole = self._streamed(request)
        else:
            whole = self.sdk.responses.create(**request)
        assert whole.status == "completed"
        self.history += whole.output
        calls = [
            Call(item.name, json.loads(item.arguments), item.call_id)
            for item in whole.output
            if item.type == "function_call"
        ]
        usage = (whole.usage.input_tokens, whole.usage.output_tokens)
        return Answer(whole.output_text, calls, bool(calls), *usage)

    def _streamed(self, request: Json) -> Any:
        numbers, finished = [], []
        with self.sdk.responses.stream(**request) as stream:
            for event in stream:
                numbers.append(event.sequence_number)
                if event.type == "response.output_text.delta":
                    self.on_text(event.delta)
                elif event.type == "response.output_item.done":
                    finished.append((event.output_index, event.item.id))
            whole = stream.get_final_response()
        # Some clients build their history from the events, and others from the last one.
        assert finished == list(enumerate(item.id for item in whole.output))
        assert numbers == sorted(set(numbers))
        return whole

    def add_results(self, results: dict[str, str]) -> None:
        for call, text in results.items():
            self.history.append({"type": "function_call_output", "call_id": call, "output": text})


class Anthropic(Client):
    """Thinks, and uses all four cache marks: on the tools, the system prompt and the last two."""

    def connect(self, url: str, **options: Any) -> Any:
        return anthropic.Anthropic(base_url=url, **options)

    def add_user(self, text: str) -> None:
        self.history.append({"role": "user", "content": [{"type": "text", "text": text}]})

    def send(self) -> Answer:
        tool = {"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": TOOL_SCHEMA}
        request = {
            "model": "claude-sonnet-4-6",
            "max_tokens": REPLY_TOKENS,
            "thinking": {"type": "adaptive"},
            "system": [{"type": "text", "text": SYSTEM, **MARK}],
            "tools": [{**tool, **MARK}],
            "messages": with_moving_marks(self.history),
            **self.fields,
        }
        if self.streams:
            with self.sdk.messages.stream(**request) as stream:
                for text in stream.text_stream:
                    self.on_text(text)
                whole = stream.get_final_message()
        else:
            whole = self.sdk.messages.create(**request)
        blocks = [block.model_dump(exclude_none=True) for block in whole.content]
        self.history.append({"role": "assistant", "content": blocks})
        text = "".join(block.get("text", "") for block in blocks)
        calls = [Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]
        usage = whole.usage
        cached = usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        awaits_tools = whole.stop_reason != "end_turn"
        return Answer(text, calls, awaits_tools, usage.input_tokens + cached, usage.output_tokens)

    def add_results(self, results: dict[str, str]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": call, "content": text}
            for call, text in results.items()
        ]
        self.history.append({"role": "user", "content": blocks})


CLIENTS: list[type[Client]] = [OpenAiChat, OpenAiResponses, Anthropic]
