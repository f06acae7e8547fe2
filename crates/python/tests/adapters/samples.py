"""The texts and tools of the test conversations."""

import random

BUDGET = 2000
SYSTEM = "You help with the deployment."
FACT = "The staging database listens on port 6543."
QUESTION = "Which port does the staging database listen on?"
# One pixel.
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "YPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
WORDS = ["river", "stone", "garden", "window", "yellow", "market", "winter", "bridge", "candle"]


def prose(seed, words=200):
    chosen = random.Random(seed).choices(WORDS, k=words)
    return " ".join(f"{' '.join(chosen[at : at + 10])}." for at in range(0, words, 10))


def old_turns(count=12):
    """Pairs of what the user and the assistant said, far over the budget, with FACT early on."""
    turns = [(f"Note {n}: {prose(n, 120)}", prose(-n, 200)) for n in range(1, count + 1)]
    turns[1] = (FACT, "Noted.")
    return turns


def read_log(name: str) -> str:
    """Reads a log."""
    lines = [f"{n}: {prose(n, 10)}" for n in range(300)]
    lines[150] = f"the marker of {name} is buried-{name}"
    return "\n".join(lines)


def write_file(path: str, content: str) -> str:
    """Writes a file."""
    return f"Wrote {len(content)} characters to {path}."
