"""Replays transcripts call by call through the proxy, and measures what it forwards.

Claude Code logs go as Anthropic requests with their thinking and moving cache marks, and the rest
as OpenAI Chat. The local upstream gives the recorded replies, so no model is involved. Cost is that
of the input, in uncached tokens, under the upstream's model of each provider's cache.
"""

import argparse
import json
import sys
from pathlib import Path

import httpx

from binary import Server
from replaying import agents
from replaying.meter import Meter, Prices, Totals
from replaying.transcript import UNLIMITED, Transcript, read
from upstream import Json, Upstream, in_order

UNMANAGED = "unmanaged"


def options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE")
    add("--budget", type=int, default=32_000, help="tokens")
    add("--strategies", default="truncate,managed", help="what to compare with no management")
    add("--openai-model", default="gpt-5", help="the model that requests name")
    add("--anthropic-model", default="claude-sonnet-4-5", help="the same for Claude Code logs")
    add("--claude-density", type=float, default=1.25, help="Claude's tokens for each of o200k")
    add("--read-price", type=float, default=0.1, help="of a token read from the cache")
    add("--openai-write-price", type=float, default=1.0, help="of a token written to it")
    add("--anthropic-write-price", type=float, default=1.25, help="of a token written to it")
    add("--breaks", action="store_true", help="list the calls at which the prefix changed")
    add("--out", type=Path, help="where to write the figures as JSON")
    return parser.parse_args(arguments)


def replay(transcript: Transcript, arm: str, chosen: argparse.Namespace) -> Meter:
    if transcript.is_claude_code:
        send, model = agents.as_claude_code, chosen.anthropic_model
        meter = Meter(Prices(chosen.read_price, chosen.anthropic_write_price))
    else:
        send, model = agents.as_openai, chosen.openai_model
        meter = Meter(Prices(chosen.read_price, chosen.openai_write_price))
    strategy, budget = ("buffer", UNLIMITED) if arm == UNMANAGED else (arm, str(chosen.budget))
    headers = {"x-ctxmem-strategy": strategy, "x-ctxmem-budget": budget}
    replies = in_order(*(step.reply for step in transcript.steps))
    with (
        Upstream(replies, claude_density=chosen.claude_density, record=meter.add) as upstream,
        Server("--upstream", upstream.url) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=600, trust_env=False) as http,
    ):
        send(http, transcript, model)
    return meter


def measure(chosen: argparse.Namespace) -> Json:
    arms = [UNMANAGED, *chosen.strategies.split(",")]
    totals = dict.fromkeys(arms, Totals())
    files = []
    for path in chosen.files:
        try:
            transcript = read(path)
            meters = {arm: replay(transcript, arm, chosen) for arm in arms}
        except (OSError, ValueError, RuntimeError) as cause:
            raise SystemExit(f"cannot replay {path}: {cause}") from cause
        figures = {arm: meters[arm].totals.beside(meters[UNMANAGED].totals) for arm in arms}
        for arm, meter in meters.items():
            totals[arm] += meter.totals
            if chosen.breaks:
                figures[arm]["broken_at"] = meter.breaks
        api = "anthropic" if transcript.is_claude_code else "openai"
        files.append({"file": transcript.name, "api": api, "arms": figures})
        print(f"replayed {transcript.name}", file=sys.stderr)
    settings = {k: v for k, v in vars(chosen).items() if k not in ("files", "out", "breaks")}
    total = {arm: totals[arm].beside(totals[UNMANAGED]) for arm in arms}
    return {"model_involved": False, "settings": settings, "files": files, "total": total}


def table(report: Json) -> str:
    lines = [
        "| Transcript | Strategy | Calls | Tokens | Largest | Saved | Repeated prefix | Cost |",
        "|---|---|---|---|---|---|---|---|",
    ]
    rows = [(file["file"], file["arms"]) for file in report["files"]]
    for name, arms in [*rows, ("all", report["total"])]:
        lines += [
            f"| {name} | {arm} | {f['calls']} | {f['tokens']:,} | {f['largest']:,} "
            f"| {f['tokens_saved']:.1%} | {f['prefix_share']:.1%} | {f['relative_cost']:.2f} |"
            for arm, f in arms.items()
        ]
    return "\n".join(lines)


def main() -> None:
    chosen = options()
    report = measure(chosen)
    print(table(report))
    if chosen.out:
        chosen.out.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
