"""Runs one adapter on one conversation: `host.py MODULE CLASS [PACKAGE...]`."""

import importlib
import importlib.metadata
import sys
from typing import Any

from harness import Harness

# On Windows, asyncio connects to itself.
NETWORK_EVENTS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"} | (
    set() if sys.platform == "win32" else {"socket.connect"}
)


def refuse_network(event: str, _arguments: tuple[Any, ...]) -> None:
    if event in NETWORK_EVENTS:
        raise PermissionError("a peer may open no connection: call `harness.complete`")


def serve(harness: Harness, adapter: Any) -> None:
    peer = None
    while True:
        order = harness.receive()
        if peer is None:
            peer = adapter(harness, order["room"])
        for message in order["heard"]:
            peer.hear(message)
        asked = peer
        if order["question"] is not None:
            asked = peer.fork()
            asked.hear(order["question"])
        harness.send({"context": asked.context()})


def main() -> None:
    harness = Harness()
    sys.addaudithook(refuse_network)
    module_name, class_name, *packages = sys.argv[1:]
    try:
        module = importlib.import_module(module_name)
        adapter = getattr(module, class_name)
        packages += getattr(module, "PACKAGES", [])
        harness.send({"ready": {name: importlib.metadata.version(name) for name in packages}})
        serve(harness, adapter)
    except ImportError as error:
        # Its own text may hold a path, and this one goes into run records.
        harness.send({"failed": f"cannot import `{error.name or error}`"})
    except Exception as error:  # noqa: BLE001 - packages raise what they like
        harness.send({"failed": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
