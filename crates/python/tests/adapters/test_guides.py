"""The guides' examples run as they are written."""

import re
from pathlib import Path

import pytest
from samples import FACT, old_turns

GUIDES = Path(__file__).parents[4] / "docs" / "guides"
EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in ("frameworks", "switching")
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (GUIDES / f"{page}.md").read_text("utf-8"), re.DOTALL), 1
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example(code, upstream, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{upstream.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    pairs = (
        pair for turn in old_turns(30) for pair in zip(("user", "assistant"), turn, strict=True)
    )
    names = {"history": [{"role": role, "content": text} for role, text in pairs]}
    exec(code, names)  # noqa: S102

    if "agent" in names:
        last = upstream.exchanges[-1]
        assert FACT in last.text and last.tokens <= 8000
    elif "messages" in names:
        assert FACT in str(names["messages"]) and len(names["messages"]) < len(names["history"])
    else:
        assert (tmp_path / "memory.db").exists() and "\nassert " in code
