"""Figures from the requests that reached the upstream."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace

from upstream import Block, Exchange, Json


@dataclass(frozen=True)
class Prices:
    """What a cached token costs, as a multiple of the price of an input token."""

    read: float
    write: float


@dataclass(frozen=True)
class Totals:
    calls: int = 0
    tokens: int = 0
    # In the whole blocks with which a request begins as the one before it did.
    repeated: float = 0
    # Requests that are not the one before plus more.
    breaks: int = 0
    cache_read: int = 0
    cache_written: int = 0
    cost: float = 0
    largest: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        sums = Totals(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))
        return replace(sums, largest=max(self.largest, other.largest))

    def beside(self, unmanaged: "Totals") -> Json:
        return {
            **{name: round(value) for name, value in asdict(self).items()},
            "tokens_saved": round(1 - self.tokens / unmanaged.tokens, 4),
            "prefix_share": round(self.repeated / self.tokens, 4),
            "relative_cost": round(self.cost / unmanaged.cost, 4),
        }


class Meter:
    """Adds up the requests of one conversation."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self.totals = Totals()
        self.breaks: list[Json] = []
        self._previous: Sequence[Block] = ()

    def add(self, exchange: Exchange) -> None:
        blocks, previous = exchange.blocks, self._previous
        if exchange.refusal:
            return
        same = common_blocks(previous, blocks)
        share = sum(b.tokens for b in blocks[:same]) / sum(b.tokens for b in blocks)
        read, written = exchange.cache_read, exchange.cache_written
        plain = exchange.tokens - read - written
        self.totals += Totals(
            calls=1,
            tokens=exchange.tokens,
            repeated=share * exchange.tokens,
            breaks=int(same < len(previous)),
            cache_read=read,
            cache_written=written,
            cost=plain + read * self.prices.read + written * self.prices.write,
            largest=exchange.tokens,
        )
        if same < len(previous):
            changed = f"{previous[same].role} {previous[same].kind}"
            figures = {"tokens": exchange.tokens, "repeated": round(share * exchange.tokens)}
            self.breaks.append({"call": self.totals.calls, "at": changed, **figures})
        self._previous = blocks


def common_blocks(one: Sequence[Block], other: Sequence[Block]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
