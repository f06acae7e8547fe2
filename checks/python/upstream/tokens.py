"""Counts text with OpenAI's own tokenizer, without downloading its vocabulary."""

import base64
import functools
import os
from pathlib import Path
from unittest import mock

import tiktoken
from tiktoken_ext import openai_public


@functools.cache
def encoding() -> tiktoken.Encoding:
    cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    found = sorted(cargo.glob("registry/src/*/tiktoken-rs-*/assets/o200k_base.tiktoken"))
    if not found:
        raise FileNotFoundError(f"the tiktoken-rs crate is not in {cargo}: run `cargo build` first")
    lines = (line.split() for line in found[-1].read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return tiktoken.Encoding(**openai_public.o200k_base())


@functools.lru_cache(maxsize=1 << 16)
def count(text: str) -> int:
    return len(encoding().encode_ordinary(text))
