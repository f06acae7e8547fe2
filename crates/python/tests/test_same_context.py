"""Python, Node, the command and /api/fit give one context for one input, and take the same settings."""

import json
import re
import subprocess

import httpx
import pytest

import binary
import ctxmem
from chats import ORDERS, ROOT, TRIP, sample

FILES = {"state": "state.md", "shelf_life": "table.toml", "prompt": "prompt.md"}
NODE = """
const [messages, settings] = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const { request, messages: list, receipt } = require(process.argv[1]).fit(messages, settings);
console.log(JSON.stringify([request ?? list, receipt]));
"""
CASES = [
    (ORDERS, {"budget": 2000}),
    (ORDERS, {"budget": 2000, "handles": "never"}),
    (TRIP, {"budget": 1200, "query": "客栈的订单号是多少？", "now": "2026-12-01T09:00:00+08:00"}),
    (ORDERS, {"window": "3k", "reserve": "20%", "model": "claude-sonnet-4-5"}),
    (ORDERS, {"budget": 3000, "strategy": "window", "turns": 1, "tokenizer": "cl100k_base"}),
    (ORDERS, {"budget": 2000, "pin": [3, 9], "state": "# Goal\nStop the double charges."}),
    (ORDERS, {"budget": 2000, "shelf_life": '[kinds]\nrequest = "drop"\n', "search": "keyword"}),
    (
        ORDERS,
        {"budget": 3000, "compact_at": 0.8, "compact_to": 0.9, "shares": "facts=0.1,recall=0"},
    ),
    (ORDERS, {"budget": 4000, "strategy": "mask", "stand_in": "stub", "format": "openai-chat"}),
    (ORDERS, {"budget": 2000, "strategy": "summary", "prompt": "List the dates.", "offline": True}),
]


@pytest.fixture(scope="module")
def server():
    with binary.Server() as server:
        yield server


def by_command(path, settings, folder):
    flags = ["--receipt", str(folder / "receipt.json")]
    for name, value in settings.items():
        if name in FILES:
            # A prompt goes by its file's name, and one given as text by "custom".
            file = folder / FILES[name].replace("prompt", "custom")
            file.write_text(value)
            value = file
        flags.append("--" + name.replace("_", "-"))
        if value is not True:
            flags.append(",".join(map(str, value)) if isinstance(value, list) else str(value))
    context = json.loads(binary.run("fit", str(path), *flags))
    receipt = json.loads((folder / "receipt.json").read_text(encoding="utf-8"))
    del receipt["summariser"], receipt["notice"]
    return [context, receipt]


def by_node(messages, settings):
    camel = {
        re.sub(r"_(.)", lambda m: m[1].upper(), name): value for name, value in settings.items()
    }
    command = ["node", "--eval", NODE, str(ROOT / "crates/node")]
    return json.loads(
        subprocess.check_output(command, input=json.dumps([messages, camel]).encode())
    )


@pytest.mark.parametrize(
    ("path", "settings"),
    CASES,
    ids=lambda case: "-".join(case) if isinstance(case, dict) else case.stem,
)
def test_all_four_agree(path, settings, server, tmp_path):
    expected, messages = by_command(path, settings, tmp_path), sample(path)
    context = ctxmem.fit(messages, **settings)
    assert [context.request, context.receipt] == expected
    answer = httpx.post(
        f"{server.url}/api/fit", json={"transcript": messages, **settings}, timeout=120
    ).json()
    assert [answer["context"], answer["receipt"]] == expected
    assert by_node(messages, settings) == expected
    if settings != CASES[0][1]:
        assert (
            context.request
            != ctxmem.fit(
                messages, context.receipt.budget if "budget" in settings else 2000
            ).request
        )


def test_every_flag_is_a_setting(server):
    flags = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", binary.run("fit", "--help"), re.MULTILINE))
    about_output = {"queries", "receipt", "quiet", "verbose", "help"}
    names = {flag.replace("-", "_") for flag in flags - about_output}
    assert len(names) > 20
    assert names - set(ctxmem.Settings.__annotations__) == {"budget", "query"}
    for name in ctxmem.Settings.__annotations__:
        with pytest.raises(ctxmem.SettingError, match=r"^(?!unknown setting)"):
            ctxmem.Fitter(**{name: [[]]})

    schemas = httpx.get(f"{server.url}/api/openapi.json").json()["components"]["schemas"]
    at_start = names - set(schemas["FitRequest"]["properties"])
    assert at_start == {"embedding_model", "embedding_url", "rerank", "rerank_model"}


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer": "tokenizer.json"},
        {"embedder": "local"},
        {"rerank": True},
        {"rerank_model": "folder"},
    ],
    ids=str,
)
def test_no_request_makes_the_server_read_a_file_or_fetch_a_model(settings, server):
    body = {"transcript": [{"role": "user", "content": "Hello"}], **settings}
    error = httpx.post(f"{server.url}/api/fit", json=body).json()["error"]
    assert error["code"] == "invalid_request"
    assert re.search("unknown tokenizer|chosen when the server starts", error["message"])
