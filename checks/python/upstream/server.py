"""The HTTP server, on a thread of its own."""

import asyncio
import json
import threading
from collections.abc import Callable
from typing import Self

from aiohttp import web

from .api import Api, Event
from .chat import Chat
from .exchange import Exchange, Model, Refusal, Reply, new_id
from .messages import Messages
from .responses import Responses
from .tokens import encoding

MOST_BYTES = 64 << 20


class Upstream:
    """Answers with `model`, and keeps every request in `exchanges` unless `record` takes it.

    A Claude model counts `claude_density` tokens for each of `o200k_base`.
    """

    def __init__(
        self,
        model: Model = lambda _: Reply(text="Noted."),
        window: int = 10**9,
        claude_density: float = 1.25,
        record: Callable[[Exchange], None] | None = None,
    ) -> None:
        self.model, self.window, self.claude_density = model, window, claude_density
        self.exchanges: list[Exchange] = []
        self.url = ""
        self._record = record or self.exchanges.append
        self._apis: dict[str, Api] = {}
        self.reset()

    def reset(self) -> None:
        """Forgets the requests, the prompt caches and all that was issued."""
        self.exchanges.clear()
        self._apis = {
            "/v1/chat/completions": Chat(),
            "/v1/responses": Responses(),
            "/v1/messages": Messages(),
        }

    @property
    def refusals(self) -> list[str]:
        return [exchange.refusal for exchange in self.exchanges if exchange.refusal]

    def __enter__(self) -> Self:
        encoding()
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._listen())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> None:
        app = web.Application(client_max_size=MOST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        headers = {name.lower(): ",".join(request.headers.getall(name)) for name in request.headers}
        exchange = Exchange(request.path_qs, headers, await request.read())
        if "upgrade" in headers:
            return web.Response(status=426)
        api = self._apis.get(request.path)
        try:
            if api is None:
                return _other_route(request.path, exchange)
            self._accept(api, exchange)
        except Refusal as refusal:
            exchange.refusal = str(refusal)
            error = (api or Chat()).error(refusal)
            return web.json_response(error, status=400, headers=_provider_headers())
        finally:
            self._record(exchange)
        try:
            return await _respond(request, api, exchange)
        except (asyncio.CancelledError, ConnectionError) as cause:
            exchange.hung_up.set()
            # aiohttp logs a traceback for anything but a cancellation.
            raise asyncio.CancelledError from cause

    def _accept(self, api: Api, exchange: Exchange) -> None:
        try:
            exchange.body = json.loads(exchange.raw)
            density = self.claude_density if "claude" in exchange.body["model"] else 1
            exchange.blocks = api.read(exchange)
        except (ValueError, KeyError, TypeError, AttributeError) as cause:
            raise Refusal(f"The body is malformed: {cause!r}") from cause
        exchange.tokens = int(density * sum(block.tokens for block in exchange.blocks))
        api.check_size(exchange, self.window)
        read, written = api.use_cache(exchange.blocks)
        exchange.cache_read, exchange.cache_written = int(density * read), int(density * written)
        exchange.reply = self.model(exchange)


def _provider_headers() -> dict[str, str]:
    request = new_id("req_")
    return {"x-request-id": request, "request-id": request, "x-ratelimit-remaining-requests": "99"}


def _other_route(path: str, exchange: Exchange) -> web.Response:
    if path == "/v1/models":
        model = {"id": "gpt-5", "object": "model", "created": 1, "owned_by": "openai"}
        return web.json_response({"object": "list", "data": [model]})
    if path == "/v1/messages/count_tokens":
        exchange.body = {**json.loads(exchange.raw), "max_tokens": 0}
        exchange.tokens = sum(block.tokens for block in Messages().read(exchange))
        return web.json_response({"input_tokens": exchange.tokens})
    return web.json_response({"error": {"message": f"Invalid URL ({path})"}}, status=404)


async def _respond(request: web.Request, api: Api, exchange: Exchange) -> web.StreamResponse:
    await asyncio.sleep(exchange.reply.delay)
    answer, gate = api.answer(exchange), exchange.reply.gate
    if not exchange.body.get("stream"):
        await _opened(gate)
        return web.json_response(answer, headers=_provider_headers())
    response = web.StreamResponse(headers=_provider_headers())
    response.content_type = "text/event-stream"
    await response.prepare(request)
    for event in api.events(exchange, answer):
        await response.write(_encoded(event))
        if event.is_text:
            await _opened(gate)
    await response.write_eof()
    return response


async def _opened(gate: threading.Event | None) -> None:
    while gate is not None and not gate.is_set():
        await asyncio.sleep(0.01)


def _encoded(event: Event) -> bytes:
    name = f"event: {event.name}\n" if event.name else ""
    data = event.data if isinstance(event.data, str) else json.dumps(event.data, ensure_ascii=False)
    return f"{name}data: {data}\n\n".encode()
