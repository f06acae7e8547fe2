"""A stand-in for OpenAI and Anthropic on loopback, which refuses what they refuse.

It shares no code with ctxmem, so that a mistake in one is not repeated in the other.
"""

from .exchange import Block, Call, Exchange, Json, Model, Reply, in_order
from .server import Upstream

__all__ = ["Block", "Call", "Exchange", "Json", "Model", "Reply", "Upstream", "in_order"]
