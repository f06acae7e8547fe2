"""Stands in for a client: each launch sends its recorded requests to where `wrap` points it."""

import json
import re
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from project import KEY, log

Json = dict[str, Any]
STATE = Path.home() / "recorded-client.json"


def filled(request: Json) -> bytes:
    def filler(match: re.Match[str]) -> str:
        size = int(match[2])
        return json.dumps(log(size))[1:-1] if match[1] else " word" * size

    return re.sub(r"\{\{(log )?(\d+)\}\}", filler, json.dumps(request)).encode()


def origin(client: str, arguments: list[str]) -> str:
    if client == "claude":
        settings = json.loads(arguments[arguments.index("--settings") + 1])
        return str(settings["env"]["ANTHROPIC_BASE_URL"])
    setting = next(each for each in arguments if each.startswith("openai_base_url="))
    return str(json.loads(setting.partition("=")[2])).removesuffix("/v1")


def events(stream: str) -> Iterator[Json]:
    for line in stream.splitlines():
        if line.startswith("data:"):
            yield json.loads(line[5:])


def reply_in(stream: str) -> list[Json]:
    """The items or the one message that a client sends back."""
    items: list[Json] = []
    blocks: list[Json] = []
    for event in events(stream):
        match event["type"]:
            case "response.output_item.done":
                items.append(event["item"])
            case "content_block_start":
                blocks.append(event["content_block"])
            case "content_block_delta":
                block = blocks[event["index"]]
                for name in event["delta"].keys() - {"type"}:
                    block[name] = block.get(name, "") + event["delta"][name]
            case "error" | "response.failed":
                sys.exit(json.dumps(event))
    for block in blocks:
        if "partial_json" in block:
            block["input"] = json.loads(block.pop("partial_json"))
    return items or [{"role": "assistant", "content": blocks}]


def main(client: str, arguments: list[str]) -> None:
    state: Json = json.loads(STATE.read_text()) if STATE.exists() else {"launch": 0, "replies": []}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    now: Json = {"items": []}
    for line in Path(__file__).with_name("recorded").joinpath(f"{client}.jsonl").open():
        change = json.loads(line)
        now = {**now, **change, "items": now["items"][: change["kept"]] + change["items"]}
        if now["launch"] != state["launch"]:
            continue
        items = [
            each
            for item in now["items"]
            for each in (state["replies"][item["reply"]] if "reply" in item else [item])
        ]
        body = filled({**now["fields"], "messages" if client == "claude" else "input": items})
        own = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
        url = origin(client, arguments) + now["path"]
        try:
            with opener.open(urllib.request.Request(url, body, now["headers"] | own)) as response:
                state["replies"].append(reply_in(response.read().decode()))
        except urllib.error.HTTPError as error:
            sys.exit(error.read().decode())
    STATE.write_text(json.dumps({**state, "launch": state["launch"] + 1}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
