"""The order in which Anthropic takes messages and their blocks."""

from itertools import groupby

from .exchange import Json, Refusal


def parts_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def check_order(messages: list[Json]) -> None:
    if not messages or messages[0]["role"] != "user":
        raise Refusal('messages: first message must use the "user" role')
    if messages[-1]["role"] == "assistant":
        raise Refusal("This model does not support assistant message prefill.")
    for place, message in enumerate(messages):
        if message["role"] not in ("user", "assistant", "system"):
            raise Refusal(f'messages.{place}: Unexpected role "{message["role"]}".')
        if not message["content"] and "output_config" not in message:
            raise Refusal(f"messages.{place}: all messages must have non-empty content")
    _check_system_messages(messages)
    messages = [message for message in messages if message["role"] != "system"]
    calls: list[str] = []
    seen: set[str] = set()
    for role, neighbours in groupby(messages, key=lambda message: message["role"]):
        parts = [part for message in neighbours for part in parts_of(message["content"])]
        if role == "user":
            _check_results(calls, parts)
            continue
        calls = [part["id"] for part in parts if part["type"] == "tool_use"]
        if len(set(calls) - seen) < len(calls):
            raise Refusal("`tool_use` ids must be unique")
        seen.update(calls)


def _check_system_messages(messages: list[Json]) -> None:
    roles = [role for role, _ in groupby(m["role"] for m in messages if m["content"])]
    for before, role, after in zip(roles, roles[1:], [*roles[2:], "assistant"], strict=False):
        if role == "system" and (before, after) != ("user", "assistant"):
            raise Refusal("A system message must follow a user turn, and precede no user turn.")


def _check_results(calls: list[str], parts: list[Json]) -> None:
    results = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
    if set(results) - set(calls) or len(results) > len(calls):
        raise Refusal(f"unexpected `tool_use_id` found in `tool_result` blocks: {results}")
    leading = {part.get("tool_use_id") for part in parts[: len(calls)]}
    if missing := [call for call in calls if call not in leading]:
        raise Refusal(
            f"`tool_use` ids were found without `tool_result` blocks immediately after: {missing}"
        )
