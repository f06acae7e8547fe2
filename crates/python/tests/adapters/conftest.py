"""A strict stand-in for the providers on loopback, and no tracing or telemetry."""

import agents
import pytest

from upstream import Reply, Upstream


@pytest.fixture(scope="session")
def shared_upstream():
    with Upstream(claude_density=1) as upstream:
        yield upstream


@pytest.fixture
def upstream(shared_upstream):
    shared_upstream.reset()
    shared_upstream.model = lambda _: Reply(text="Noted.")
    yield shared_upstream
    assert shared_upstream.refusals == []


@pytest.fixture(autouse=True)
def no_telemetry(fresh_home, monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    agents.set_tracing_disabled(True)
