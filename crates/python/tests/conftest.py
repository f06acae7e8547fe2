"""Keeps the tests from the keys, settings and model cache of whoever runs them."""

import os
import uuid

import pytest

import binary


@pytest.fixture(autouse=True)
def fresh_home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if binary.PRIVATE.fullmatch(name) and name not in ("CTXMEM_BIN", "CTXMEM_TEST_POSTGRES"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CARGO_HOME", os.environ.get("CARGO_HOME", os.path.expanduser("~/.cargo")))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CTXMEM_MODELS", str(tmp_path / "models"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "app.db"
    url = os.environ.get("CTXMEM_TEST_POSTGRES") or pytest.skip("CTXMEM_TEST_POSTGRES is not set")
    return f"{url}{'&' if '?' in url else '?'}schema=python_{uuid.uuid4().hex}"
