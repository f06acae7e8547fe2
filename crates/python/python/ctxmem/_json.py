"""Python's objects as the JSON that the native module reads."""

import datetime
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from .errors import CtxmemError, InputError

# A list of messages, a whole request, or a transcript file's path, text or bytes.
Transcript: TypeAlias = Iterable[Any] | Mapping[str, Any] | str | bytes | os.PathLike[str]


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        private = getattr(value, "__api_exclude__", None)
        fields = value.model_dump(
            mode="json", by_alias=True, exclude_none=True, exclude=private, warnings=False
        )
        # Anthropic's reply is its message, with figures beside it that the API would not take back.
        if fields.get("type") == "message" and "usage" in fields:
            return {"role": fields["role"], "content": fields["content"]}
        return fields
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")


# A cycle ends in a RecursionError. Escaping all but ASCII lets half a surrogate pair through to be repaired.
_ENCODER = json.JSONEncoder(
    default=_plain, allow_nan=False, check_circular=False, separators=(",", ":")
)


def dumps(value: object, error: type[CtxmemError] = InputError) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError) as cause:
        raise error(str(cause)) from cause
    except RecursionError:
        raise error("a value holds itself, or is nested too deeply") from None


def transcript(messages: Transcript) -> bytes:
    if isinstance(messages, os.PathLike):
        return Path(messages).read_bytes()
    if isinstance(messages, bytes):
        return messages
    return (messages if isinstance(messages, str) else dumps(messages)).encode(
        errors="surrogatepass"
    )
