"""The examples in the READMEs run, each page from top to bottom."""

import re

import pytest

from chats import ROOT


@pytest.mark.parametrize("page", ["README.md", "crates/python/README.md"])
def test_examples(page, capsys):
    text = (ROOT / page).read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)  # noqa: S102
    assert "managed" in capsys.readouterr().out
    assert "Never touch the migrations." in str(names["context"].messages)
