"""Conversations for the tests."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
ORDERS = ROOT / "data/samples/orders-bug.json"
TRIP = ROOT / "data/samples/trip-zh.json"
RULE = "Never touch the migrations."
FACT = "The staging database listens on port 6543."


def sample(path=ORDERS):
    return json.loads(path.read_text(encoding="utf-8"))


def long_chat(turns=120):
    """A rule first, a fact in the middle, and other talk all around."""
    messages = [{"role": "system", "content": "You help with a shop's code."}]
    for turn in range(turns):
        asked = {0: RULE, turns // 2: "Look at the infrastructure."}.get(
            turn, f"What of page {turn}?"
        )
        filler = (
            f"Page {turn} renders its widgets in order, and caches each for {turn + 2} seconds."
        )
        messages.append({"role": "user", "content": asked})
        messages.append({"role": "assistant", "content": FACT if turn == turns // 2 else filler})
    return [*messages, {"role": "user", "content": "Carry on."}]


def text_of(context):
    return json.dumps(context.messages, ensure_ascii=False)
