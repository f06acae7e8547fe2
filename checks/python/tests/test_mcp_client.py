"""The official MCP client lists and calls every tool of `ctxmem mcp`."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters

import binary

TOOLS = {
    "remember": {"text"},
    "recall": set(),
    "forget": {"id"},
    "search_history": {"query"},
    "expand": {"handle"},
    "put_aside": {"name", "content"},
    "get_state": set(),
    "update_state": set(),
}
LOG = "\n".join(
    f"line {n}: {'the 锅炉 boiler tripped' if n == 70 else 'ok'}" for n in range(1, 200)
)


class Tools:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.called: set[str] = set()

    async def call(self, tool: str, /, **arguments: object) -> str:
        is_error, text = await self._result(tool, arguments)
        assert not is_error, text
        self.called.add(tool)
        return text

    async def failure(self, tool: str, /, **arguments: object) -> str:
        """A mistake in the arguments is a result, so that the model reads it."""
        is_error, text = await self._result(tool, arguments)
        assert is_error, text
        return text

    async def _result(self, tool: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        result = await self.client.call_tool(tool, arguments)
        texts = [part.text for part in result.content if part.type == "text"]
        return result.is_error, "\n".join(texts)


def connect(
    home: Path, use: Callable[[Tools], Awaitable[None]], *flags: str, mode: str = "auto"
) -> None:
    server = StdioServerParameters(
        command=str(binary.path()),
        args=["mcp", "--db", "ctxmem.db", *flags],
        cwd=home,
        env=binary.environment(home),
    )

    async def session() -> None:
        async with Client(server, mode=mode, read_timeout_seconds=30) as client:
            await use(Tools(client))

    asyncio.run(session())


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    assert match, text
    return match[0]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_is_listed_and_works(tmp_path: Path, mode: str) -> None:
    async def use(tools: Tools) -> None:
        listed = (await tools.client.list_tools()).tools
        assert {tool.name: set(tool.input_schema.get("required", [])) for tool in listed} == TOOLS
        for tool in listed:
            assert tool.description
            Draft202012Validator.check_schema(tool.input_schema)

        stored = await tools.call("remember", text="Deploys go out on Tuesdays.", kind="rule")
        assert "Tuesdays" in await tools.call("recall", query="when do deploys go out")
        assert "Tuesdays" in await tools.call("recall")
        await tools.call("forget", id=int(found(r"\d+", stored)), purge=True)
        assert "Tuesdays" not in await tools.call("recall", query="when do deploys go out")

        aside = await tools.call("put_aside", name="boiler.log", content=LOG, description="A log")
        handle = found(r"[\w/:-]*a\d+\.v\d+", aside)
        assert await tools.call("expand", handle=handle) == LOG
        for portion in ({"lines": "69-71"}, {"search": "锅炉"}):
            part = await tools.call("expand", handle=handle, **portion)
            assert "line 70: the 锅炉" in part and "line 150" not in part
        hits = await tools.call("search_history", query="boiler tripped", limit=3)
        assert "boiler tripped" in hits and handle in hits

        await tools.call("update_state", goal="Mend the boiler", todo=["Order a valve", "Bleed"])
        await tools.call("update_state", remove=["Bleed"], next="Ring the supplier")
        state = await tools.call("get_state")
        assert all(part in state for part in ["Mend the boiler", "a valve", "supplier", handle])
        assert "Bleed" not in state
        assert tools.called == TOOLS.keys()

    connect(tmp_path, use, mode=mode)


def test_mistakes_are_named_and_the_session_goes_on(tmp_path: Path) -> None:
    async def use(tools: Tools) -> None:
        assert "text" in await tools.failure("remember")
        assert "galaxy" in await tools.failure("remember", text="Tea at four.", scope="galaxy")
        assert "404" in await tools.failure("forget", id=404)
        assert "nonsense" in await tools.failure("expand", handle="nonsense")
        assert "put aside" in await tools.failure("expand", handle="a9.v1")
        assert "nowhere" in await tools.failure("search_history", query="x", conversation="nowhere")
        assert "content" in await tools.failure("put_aside", name="empty")
        assert "gaol" in await tools.failure("update_state", gaol="A typo")
        with pytest.raises(MCPError, match="not found|no_such_tool"):
            await tools.client.call_tool("no_such_tool", {})
        await tools.call("remember", text="Tea is at four.")
        assert "four" in await tools.call("recall", query="tea")

    connect(tmp_path, use)


def test_memories_last_and_stay_with_their_user_and_project(tmp_path: Path) -> None:
    recalled = []

    async def remember(tools: Tools) -> None:
        await tools.call("remember", text="Staging runs on port 8443.")
        await tools.call("remember", text="I am vegetarian.", scope="user", pinned=True)

    async def recall(tools: Tools) -> None:
        text = await tools.call("recall")
        recalled.append(("8443" in text, "vegetarian" in text))

    connect(tmp_path, remember, "--user", "ana", "--project", "shop")
    for user, project in [("ana", "shop"), ("ana", "blog"), ("bo", "shop")]:
        connect(tmp_path, recall, "--user", user, "--project", project)
    assert recalled == [(True, True), (False, True), (False, False)]
