"""Anthropic cache marks, placed as Claude Code places them."""

from upstream import Json

MARK = {"cache_control": {"type": "ephemeral"}}


def with_moving_marks(messages: list[Json]) -> list[Json]:
    """A copy with a mark at the end of each of the last two messages."""

    def marked(message: Json) -> Json:
        *earlier, last = message["content"]
        can_be_marked = last["type"] != "thinking"
        return {**message, "content": [*earlier, {**last, **MARK}]} if can_be_marked else message

    return messages[:-2] + [marked(message) for message in messages[-2:]]
