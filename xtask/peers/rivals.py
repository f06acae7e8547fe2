"""Times tiktoken and LangChain for `cargo xtask bench`.

Each line of input is JSON: the messages to work on, or the name of the work to do once.
"""

import json
import os
import sys
import time
from pathlib import Path
from unittest import mock

import tiktoken
from langchain_core.messages import BaseMessage, convert_to_messages, trim_messages
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public

MESSAGE_OVERHEAD = 4


class Rivals:
    def __init__(self) -> None:
        cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        self.vocabulary = max(cargo.glob("registry/src/*/tiktoken-rs-*/assets/o200k_base.tiktoken"))
        self.encoding = self.read_vocabulary()
        self.texts: list[str] = []
        self.messages: list[BaseMessage] = []
        self.budget = 0

    def read_vocabulary(self) -> tiktoken.Encoding:
        """As tiktoken does once it has the file, which here is that of the tiktoken-rs crate."""
        ranks = load_tiktoken_bpe(str(self.vocabulary))
        with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
            return tiktoken.Encoding(**openai_public.o200k_base())

    def hold(self, messages: list[dict[str, str]], budget: int) -> None:
        self.texts = [message["content"] for message in messages]
        self.messages = convert_to_messages([(each["role"], each["content"]) for each in messages])
        self.budget = budget

    def load(self) -> int:
        return self.read_vocabulary().n_vocab

    def count(self) -> int:
        return sum(len(self.encoding.encode_ordinary(text)) for text in self.texts)

    def trim(self) -> int:
        def tokens(messages: list[BaseMessage]) -> int:
            counts = (len(self.encoding.encode_ordinary(str(each.content))) for each in messages)
            return sum(counts) + MESSAGE_OVERHEAD * len(messages)

        kept = trim_messages(
            self.messages,
            max_tokens=self.budget,
            token_counter=tokens,
            strategy="last",
            start_on="human",
            include_system=True,
        )
        return len(kept)


def main() -> None:
    rivals = Rivals()
    for line in sys.stdin.buffer:
        order = json.loads(line)
        if isinstance(order, dict):
            rivals.hold(**order)
            continue
        work = {"load": rivals.load, "count": rivals.count, "trim": rivals.trim}[order]
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        print(json.dumps({"result": result, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
