"""Embeds the same texts with this crate and with onnxruntime, both in int8, and compares speed.

`cargo xtask bench --embeddings` runs it, with the path of the example `embed_lines`.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCE = "the night ferry left late so we ate soup on the quay and counted gulls until dawn"
# The number of texts, and their fewest and most words.
WORKLOADS = {"sentences": (1000, 5, 40), "paragraphs": (120, 100, 250)}
BATCH_SIZES = (8, 32)
ROUNDS = 5

Vectors = NDArray[np.float32]


class Onnx:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self.tokenizer.enable_truncation(256)
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = os.cpu_count()
        # A thread that spins while it waits would be charged for the time.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        weights = hf_hub_download(MODEL, "onnx/model_quantized.onnx")
        self.session = onnxruntime.InferenceSession(weights, options)

    def embed(self, texts: list[str], batch_size: int) -> Vectors:
        batches = []
        for start in range(0, len(texts), batch_size):
            encoded = self.tokenizer.encode_batch(texts[start : start + batch_size])
            ids = np.array([text.ids for text in encoded])
            mask = np.array([text.attention_mask for text in encoded])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            states = self.session.run(None, inputs)[0]
            batches.append((mask[:, None, :].astype(np.float32) @ states)[:, 0])
        sums = np.concatenate(batches)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def run(program: str, texts: list[str]) -> str:
    return subprocess.check_output([program, "english"], input="\n".join(texts), text=True)


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """The CPU time, with that of child processes, and the time on the clock."""
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    work()
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock


def compare(name: str, texts: list[str], program: str, onnx: Onnx) -> None:
    ours = np.array([json.loads(line) for line in run(program, texts).splitlines()])
    cosine = (ours * onnx.embed(texts, BATCH_SIZES[0])).sum(axis=1).mean()
    tokens = sum(len(onnx.tokenizer.encode(text)) for text in texts)
    print(f"{name}: {tokens} tokens, mean cosine between the two {cosine:.3f}")
    rivals: dict[str, Callable[[], object]] = {"ctxmem-embed": partial(run, program, texts)}
    for size in BATCH_SIZES:
        rivals[f"onnxruntime, batches of {size}"] = partial(onnx.embed, texts, size)
    rounds = [[seconds(work) for work in rivals.values()] for _ in range(ROUNDS)]
    medians = np.median(rounds, axis=0)
    for rival, (cpu, clock) in zip(rivals, medians, strict=True):
        print(f"  {rival}: {tokens / cpu:.0f} a CPU second, {tokens / clock:.0f} a second")
    cpu, clock = medians[1:].min(axis=0) / medians[0]
    print(f"  our speed over onnxruntime's best: {cpu:.2f} by CPU time, {clock:.2f} by the clock")


def main() -> None:
    onnx, chance, words = Onnx(), random.Random(1), SENTENCE.split()
    for name, (count, fewest, most) in WORKLOADS.items():
        lengths = [chance.randint(fewest, most) for _ in range(count)]
        texts = [" ".join(chance.choices(words, k=length)) for length in lengths]
        # Sorting spares onnxruntime most of its padding.
        texts.sort(key=lambda text: len(onnx.tokenizer.encode(text)))
        compare(name, texts, sys.argv[1], onnx)


if __name__ == "__main__":
    main()
