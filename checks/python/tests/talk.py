"""Seeded conversations that outgrow the upstream's window."""

import random

from upstream import Call, Exchange, Reply

BUDGET = 4_000
WINDOW = 4_600
CLAUDE_DENSITY = 1.25
SYSTEM = "You look after the records of a harbour."
RULE = "Never delete the folder archive/tides."
TOOL = "read_file"
TOOL_DESCRIPTION = "Read a file."
TOOL_SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
WORDS = "harbour pilot cargo ledger crane berth tide ferry anchor customs rope sailor dock storm"


def prose(seed: object, sentences: int) -> str:
    chance = random.Random(str(seed))
    made = (" ".join(chance.choices(WORDS.split(), k=9)) for _ in range(sentences))
    return " ".join(f"{sentence.capitalize()}." for sentence in made)


def question(turn: int) -> str:
    """Two turns in three ask for tools. The first has a rule, and all have more than ASCII."""
    task = ["Please read one file.", "Please read two files.", "What do you make of it?"][turn % 3]
    return f"{RULE if turn == 0 else ''} Turn {turn}, 港口 ⚓. {prose(turn, 3)} {task}".strip()


def read_file(path: str) -> str:
    return "\n".join(f"{path}:{line}: {prose((path, line), 1)}" for line in range(14))


def working_model(exchange: Exchange) -> Reply:
    """Thinks every time. It reads what it is asked to in parallel, then one more file, then answers."""
    last, seed = exchange.blocks[-1], exchange.blocks[-1].text[-200:]
    thinking, number = f"Let me see. {prose(seed, 1)}", random.Random(seed).randrange(10**6)
    if last.kind == "result" and last.text.startswith("logs/"):
        return Reply(thinking, calls=[Call(TOOL, {"path": f"notes/{number}.txt"})])
    files = last.text.endswith("read one file.") + 2 * last.text.endswith("read two files.")
    if files:
        calls = [Call(TOOL, {"path": f"logs/{number + n}.txt"}) for n in range(files)]
        return Reply(thinking, "I will look.", calls)
    return Reply(thinking, f"完成 ✅. {prose(seed, 3)}")
