"""The CPU time that `ctxmem serve` spends on each turn of a coding agent, on Linux.

    proxy_cpu.py REQUEST.json TURNS COMMAND...

Each command serves the request's last turns, with the options of `ctxmem wrap`, before a stand-in
for Anthropic on 127.0.0.1. They take turns, so a busy machine slows all alike. This prints the mean
seconds of a turn for each, and in how many turns all sent the same body on.
"""

import contextlib
import copy
import ctypes
import http.client
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATH = "/with/user=ana,project=bench,budget=auto,private=true,lookup-tools=true/v1/messages"
HEADERS = {"content-type": "application/json", "x-api-key": "none", "x-claude-code-session-id": "1"}
# These store the history, and settle the estimate of its tokens.
UNTIMED_TURNS = 3
REPLY_DELTAS = 40
BYTES_PER_TOKEN = 3


def reply(prompt_tokens: int) -> bytes:
    usage = {"input_tokens": prompt_tokens, "output_tokens": 1}
    delta = {"type": "text_delta", "text": "Some more words. "}
    events: list[Json] = [
        {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *[{"type": "content_block_delta", "index": 0, "delta": delta}] * REPLY_DELTAS,
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events).encode()


class Provider(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    last_body = b""

    def do_POST(self) -> None:
        Provider.last_body = self.rfile.read(int(self.headers["content-length"]))
        events = reply(len(Provider.last_body) // BYTES_PER_TOKEN)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(events)))
        self.end_headers()
        self.wfile.write(events)

    def log_message(self, *_: object) -> None:
        pass


class Proxy:
    def __init__(self, pid: int, address: str) -> None:
        self.connection = http.client.HTTPConnection(address.removeprefix("http://").rstrip("/"))
        self.clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(self.clock)) != 0:
            sys.exit("the proxy's CPU time cannot be read")

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self.clock.value)

    def send(self, body: bytes) -> bytes:
        """Gives what the provider got."""
        self.connection.request("POST", PATH, body, HEADERS)
        response = self.connection.getresponse()
        if b"message_stop" not in (answer := response.read()):
            sys.exit(f"the proxy answered {response.status}: {answer[:300]!r}")
        return Provider.last_body


@contextlib.contextmanager
def serving(command: str, upstream: str) -> Iterator[Proxy]:
    with tempfile.TemporaryDirectory() as home:
        flags = ["serve", "--port", "0", "--upstream", upstream, "--db", f"{home}/db"]
        pipes: Json = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([command, *flags], env={"HOME": home}, **pipes) as server:
            try:
                if not (words := server.stdout.readline().split() if server.stdout else []):
                    sys.exit(f"`{command} serve` did not start")
                yield Proxy(server.pid, words[-1])
            finally:
                server.kill()


def bodies(request: Json, turns: int) -> Iterator[bytes]:
    """The request at each of its last turns, with a cache mark at its end as clients put it."""
    messages = request["messages"]
    ends = [at for at, message in enumerate(messages) if message["role"] == "user"]
    if len(ends) < turns:
        sys.exit(f"the session has {len(ends)} turns, and needs {turns}")
    for end in ends[-turns:]:
        last = copy.deepcopy(messages[end])
        if isinstance(last["content"], list):
            last["content"][-1]["cache_control"] = {"type": "ephemeral"}
        body = request | {"messages": [*messages[:end], last]}
        yield json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def main() -> None:
    request, turns = json.loads(Path(sys.argv[1]).read_bytes()), int(sys.argv[2])
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    with contextlib.ExitStack() as stack:
        upstream = f"http://127.0.0.1:{provider.server_port}"
        proxies = [stack.enter_context(serving(command, upstream)) for command in sys.argv[3:]]
        starts, same = [], 0
        for turn, body in enumerate(bodies(request, UNTIMED_TURNS + turns)):
            if turn == UNTIMED_TURNS:
                starts, same = [proxy.cpu_seconds() for proxy in proxies], 0
            same += len({proxy.send(body) for proxy in proxies}) == 1
        spent = [proxy.cpu_seconds() - start for proxy, start in zip(proxies, starts, strict=True)]
    print(json.dumps({"seconds": [each / turns for each in spent], "same": same}))


if __name__ == "__main__":
    main()
