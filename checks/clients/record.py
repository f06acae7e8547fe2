"""Records the real clients' requests, cut down to their structure, in recorded/.

    checks/clients/run python checks/clients/record.py

The clients talk straight to the upstream. Of their texts only the tags, the headings that the proxy
goes by and our own words are kept; `{{N}}` stands for N tokens of anything else.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from project import LOGS, RULE, Project, finding
from script import DONE, LAUNCHES, SUMMARY, TASKS, Script
from upstream import Exchange, Json, Upstream
from upstream.tokens import count

HEADERS = re.compile(
    r"anthropic-(beta|version)|x-claude-code-(session-id|request-class|compaction)"
    r"|x-codex-(window-id|turn-metadata)|originator"
)
# The values of these fields are names from the API, not prose.
NAMES = {"type", "role", "name", "model", "status", "ttl", "keep", "display", "effort", "context"}
NAMES |= {"id", "call_id", "tool_use_id", "tool_choice", "include", "verbosity", "prompt_cache_key"}
DROPPED = {"client_metadata", "internal_chat_message_metadata_passthrough", "format"}
OURS = "|".join(map(re.escape, [RULE, SUMMARY, DONE, *TASKS]))
KEPT = re.compile(
    rf"({OURS}|</?(?:system-reminder|environment_context|INSTRUCTIONS|analysis|summary)>"
    r"|\nContents of /project/CLAUDE\.md \(|# AGENTS\.md instructions)"
)
RANDOM = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24,}")


def outline(text: str) -> str:
    for number in range(LOGS):
        if finding(number) in text:
            return f"{{{{log {number}}}}}"
    pieces = KEPT.split(text)
    pieces[::2] = [f"{{{{{count(p)}}}}}" if p.strip() else p for p in pieces[::2]]
    return "".join(pieces)


def cut_down(value: Any, field: str = "") -> Any:
    if isinstance(value, list):
        return [cut_down(item, field) for item in value]
    if isinstance(value, dict):
        kept = {name: cut_down(item, name) for name, item in value.items() if name not in DROPPED}
        for schema in {"input_schema", "parameters"} & kept.keys():
            size = count(value.get("description", "") + json.dumps(value[schema]))
            kept |= {"description": f"{{{{{size}}}}}", schema: {"type": "object"}}
        return kept
    return outline(value) if isinstance(value, str) and field not in NAMES else value


def header(name: str, value: str) -> str:
    if name == "x-codex-turn-metadata":
        return json.dumps({"request_kind": json.loads(value)["request_kind"]})
    return value


def is_reply(item: Json) -> bool:
    kinds = ("reasoning", "custom_tool_call", "compaction")
    return item.get("role") == "assistant" or item.get("type") in kinds


def with_replies_named(items: list[Json], exchanges: list[Exchange]) -> list[Json]:
    """Puts `{"reply": N}` for what the model said in exchange N, which is signed anew each time."""
    named: list[Json] = []
    for item in items:
        if not is_reply(item):
            named.append(cut_down(item))
            continue
        replies = [exchange.reply for exchange in exchanges]
        marks = [[r.thinking, r.text, *(call.id for call in r.calls)] for r in replies]
        text = json.dumps(item)
        number = max(n for n, own in enumerate(marks) if any(m and f'"{m}"' in text for m in own))
        if {"reply": number} not in named[-1:]:
            named.append({"reply": number})
    return named


def record(client: str, home: Path) -> list[Json]:
    """Each request, as what differs from the one before."""
    project, script = Project(home), Script(client)
    project.install_real(client)
    project.env["CLAUDE_CODE_GATEWAY_HINT_HEADERS"] = "1"
    exchanges: list[Exchange] = []
    launches: list[int] = []
    with Upstream(script) as upstream:
        project.env["ANTHROPIC_BASE_URL"] = upstream.url
        flags = ["-c", f'openai_base_url="{upstream.url}/v1"'] if client == "codex" else []
        turns = {TASKS[0]: script.first_turn(looks_up=False), TASKS[1]: script.second_turn()}
        for launch, arguments in enumerate(LAUNCHES[client]):
            if turn := turns.get(arguments[-1]):
                script.play(turn)
            done = project.run(client, *flags, *arguments)
            if done.returncode or upstream.refusals:
                sys.exit(f"{client} failed: {upstream.refusals} {done.stdout}{done.stderr}")
            exchanges = [exchange for exchange in upstream.exchanges if exchange.blocks]
            launches += [launch] * (len(exchanges) - len(launches))

    requests: list[Json] = []
    before: Json = {"items": []}
    for number, exchange in enumerate(exchanges):
        body = json.loads(exchange.raw.decode().replace(str(project.folder), "/project"))
        items = with_replies_named(
            body.pop("messages", None) or body.pop("input"), exchanges[:number]
        )
        headers = {n: header(n, v) for n, v in exchange.headers.items() if HEADERS.fullmatch(n)}
        now = {"path": exchange.path, "headers": headers, "fields": cut_down(body), "items": items}
        pairs = enumerate(zip(items, before["items"], strict=False))
        same = next((n for n, (a, b) in pairs if a != b), min(len(items), len(before["items"])))
        changed = {name: value for name, value in now.items() if before.get(name) != value}
        requests.append(
            {"launch": launches[number], **changed, "kept": same, "items": items[same:]}
        )
        before = now
    return requests


def main() -> None:
    for client in LAUNCHES:
        with tempfile.TemporaryDirectory() as home:
            lines = "".join(json.dumps(request) + "\n" for request in record(client, Path(home)))
        for number, random in enumerate(dict.fromkeys(RANDOM.findall(lines))):
            lines = lines.replace(random, f"id{number}")
        Path(__file__).with_name("recorded").joinpath(f"{client}.jsonl").write_text(lines)


if __name__ == "__main__":
    main()
