"""Writes expected.jsonl: what sentence-transformers gives for the texts in cases.json.

pip install sentence-transformers
python crates/embed/tests/reference/make.py
"""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from torch.nn import Identity

HERE = Path(__file__).parent
Json = dict[str, Any]


def locate(case: Json, tiny: Path) -> str:
    """The case's name on the hub, or a copy of the tiny model with the case's changes."""
    if "hub" in case:
        return str(case["hub"])
    folder = Path(tempfile.mkdtemp(dir=tiny.parent))
    shutil.copytree(tiny, folder, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text()) | case.get("config", {})
    # Transformers would otherwise build a tokenizer from the architecture's name.
    tokenizer = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": "[PAD]",
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        "model_max_length": config["max_position_embeddings"] - ("roberta" in config["model_type"]),
    }
    files = {"config.json": config, "tokenizer_config.json": tokenizer}
    for name, content in (files | case.get("files", {})).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    tensors = load_file(tiny / "model.safetensors")
    for old, new in case.get("rename", []):
        tensors = {name.replace(old, new): tensor for name, tensor in tensors.items()}
    save_file(tensors, folder / "model.safetensors")
    return str(folder)


def rounded(rows: list[list[float]]) -> list[list[float]]:
    return [[round(number, 6) for number in row] for row in rows]


def records(cases: Json, tiny: Path) -> Iterator[Json]:
    texts = [text * times for text, times in cases["texts"]]
    queries = [text * times for text, times in cases["queries"]]
    for name, case in cases["embedders"].items():
        embedder = SentenceTransformer(locate(case, tiny / "embedder"), device="cpu")
        vectors = [
            *embedder.encode_document(texts, normalize_embeddings=True),
            *embedder.encode_query(queries, normalize_embeddings=True),
        ]
        rows = [vector[:: cases["stride"]].tolist() for vector in vectors]
        yield {"kind": "embedders", "name": name, "rows": rounded(rows)}
    for name, case in cases["rerankers"].items():
        model = locate(case, tiny / "reranker")
        reranker = CrossEncoder(model, device="cpu", activation_fn=Identity())
        rows = [reranker.predict([(query, text) for text in texts]).tolist() for query in queries]
        yield {"kind": "rerankers", "name": name, "rows": rounded(rows)}


def main() -> None:
    cases = json.loads((HERE / "cases.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as tiny:
        example = ["cargo", "run", "-p", "ctxmem-embed", "--example", "write_tiny_models"]
        subprocess.run([*example, tiny], cwd=HERE, check=True)
        lines = [json.dumps(record, separators=(",", ":")) for record in records(cases, Path(tiny))]
    (HERE / "expected.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
