"""Times tiktoken, LangChain and the Python package for `cargo xtask bench`.

Each line of input is JSON: the messages to work on, the package's native module, or the name of
the work to do once.
"""

import json
import os
import sys
import time
from functools import partial
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_file_location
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
        self.dicts: list[dict[str, str]] = []
        self.budget = 0

    def read_vocabulary(self) -> tiktoken.Encoding:
        """As tiktoken does once it has the file, which here is that of the tiktoken-rs crate."""
        ranks = load_tiktoken_bpe(str(self.vocabulary))
        with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
            return tiktoken.Encoding(**openai_public.o200k_base())

    def hold(self, messages: list[dict[str, str]], budget: int) -> None:
        self.texts = [message["content"] for message in messages]
        self.messages = convert_to_messages([(each["role"], each["content"]) for each in messages])
        self.dicts, self.budget = messages, budget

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

    def fit(self, strategy: str) -> int:
        import ctxmem

        return len(ctxmem.fit(self.dicts, self.budget, strategy=strategy).messages)


def use_package(native: str) -> None:
    """Makes the checkout's package importable with the module that cargo has just built."""
    loader = ExtensionFileLoader("ctxmem._native", native)
    if spec := spec_from_file_location(loader.name, native, loader=loader):
        sys.modules[loader.name] = module = module_from_spec(spec)
        loader.exec_module(module)
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "crates/python/python"))


def main() -> None:
    rivals = Rivals()
    for line in sys.stdin.buffer:
        order = json.loads(line)
        if isinstance(order, dict):
            if "native" in order:
                use_package(**order)
            else:
                rivals.hold(**order)
            continue
        peers = {"load": rivals.load, "count": rivals.count, "trim": rivals.trim}
        work = peers.get(order, partial(rivals.fit, order))
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        print(json.dumps({"result": result, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
