"""The frameworks are optional."""

import subprocess
import sys

import pytest

FRAMEWORKS = {"langchain", "langchain_core", "langgraph", "agents", "pydantic_ai"}


@pytest.mark.parametrize(
    ("module", "allowed"),
    [("ctxmem", set()), ("ctxmem.langgraph", {"langgraph", "langchain_core"})],
)
def test_a_module_imports_only_its_own_framework(module, allowed):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert module in loaded and FRAMEWORKS.intersection(loaded) <= allowed
