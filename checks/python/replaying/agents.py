"""Clients that send a transcript's calls again, each with the whole history so far."""

import httpx

from marks import MARK, with_moving_marks
from upstream import Json
from upstream.api import text_of

from .transcript import Transcript

# Logs hold neither the system prompt nor the tools' definitions.
SYSTEM = "You are a coding agent."
SCHEMA = {"type": "object", "properties": {}}


def as_openai(http: httpx.Client, transcript: Transcript, model: str) -> None:
    functions = [{"name": name, "parameters": SCHEMA} for name in transcript.tools]
    tools = [{"type": "function", "function": function} for function in functions]
    history: list[Json] = []
    for step in transcript.steps:
        history += step.new
        body = {"model": model, "messages": history, **({"tools": tools} if tools else {})}
        history.append(_post(http, "/v1/chat/completions", body)["choices"][0]["message"])


def as_claude_code(http: httpx.Client, transcript: Transcript, model: str) -> None:
    fields = {
        "model": model,
        "max_tokens": 8192,
        "thinking": {"type": "adaptive"},
        "system": [{"type": "text", "text": SYSTEM, **MARK}],
        "tools": [{"name": name, "input_schema": SCHEMA} for name in transcript.tools],
    }
    http.headers["anthropic-version"] = "2023-06-01"
    history: list[Json] = []
    for step in transcript.steps:
        history.append({"role": "user", "content": [_part(message) for message in step.new]})
        answer = _post(http, "/v1/messages", {**fields, "messages": with_moving_marks(history)})
        history.append({"role": "assistant", "content": answer["content"]})


def _part(message: Json) -> Json:
    content = message["content"]
    if isinstance(content, list):
        content = [part if "text" in part else {"text": "[image]"} for part in content]
    text = text_of(content)
    if message["role"] == "tool":
        return {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}
    return {"type": "text", "text": text if text.strip() else "."}


def _post(http: httpx.Client, path: str, body: Json) -> Json:
    response = http.post(path, json=body)
    if response.is_error:
        raise RuntimeError(f"a request got {response.status_code}: {response.text}")
    return response.json()
