"""One upstream and two proxies for the whole run. Each test has its own key, and so its history."""

import os
from collections.abc import Iterator

import pytest

import binary
from binary import Server
from sdk_clients import CLIENTS, Client
from talk import BUDGET, CLAUDE_DENSITY, WINDOW, working_model
from upstream import Upstream


@pytest.fixture(scope="session", autouse=True)
def loopback_only() -> Iterator[None]:
    """Keeps the SDKs from the user's keys, proxies and tracing."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if binary.PRIVATE.fullmatch(name) and not name.startswith("CTXMEM_"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_upstream() -> Iterator[Upstream]:
    with Upstream() as upstream:
        yield upstream


@pytest.fixture
def upstream(shared_upstream: Upstream) -> Upstream:
    shared_upstream.reset()
    shared_upstream.model = working_model
    shared_upstream.window, shared_upstream.claude_density = WINDOW, CLAUDE_DENSITY
    return shared_upstream


def serve(upstream: Upstream, *flags: str) -> Iterator[Server]:
    with Server("--upstream", upstream.url, "--budget", str(BUDGET), *flags) as server:
        yield server
        assert "panicked" not in server.log


@pytest.fixture(scope="session")
def proxy(shared_upstream: Upstream) -> Iterator[Server]:
    yield from serve(shared_upstream)


@pytest.fixture(scope="session")
def lookup_proxy(shared_upstream: Upstream) -> Iterator[Server]:
    yield from serve(shared_upstream, "--lookup-tools")


@pytest.fixture(params=CLIENTS, ids=lambda client: client.__name__)
def sdk(request: pytest.FixtureRequest) -> type[Client]:
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streams(request: pytest.FixtureRequest) -> bool:
    return request.param
