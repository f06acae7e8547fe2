"""Puts two servers on one PostgreSQL under load, kills one, and checks what is left.

First the same conversations go to the upstream directly, through the proxy and through /api/chat,
for throughput and latency. Then clients of both kinds talk at once, and halfway one server gets
SIGKILL. The upstream is a local stand-in, so no model is involved. Exits with 1 on any fault.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from binary import Server
from loading import stored, traffic
from loading.clients import MODEL, Run, Unanswered
from loading.database import throwaway_schema
from loading.model import ModelProcess
from loading.verify import FAULTS, faults
from upstream import Json

# All clients have one address.
NO_RATE_LIMIT = "100000000"
MOST_FAULTS_SHOWN = 20


def options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--clients", type=int, default=64, help="at once")
    add("--turns", type=int, default=40, help="of each client, about 160 tokens each")
    add("--budget", type=int, default=4000, help="tokens")
    add("--delay", type=float, default=1.0, help="seconds that a realistic model takes")
    add("--failover-only", action="store_true", help="skip the runs for speed")
    add("--out", type=Path, help="where to write the figures as JSON")
    chosen = parser.parse_args(arguments)
    if chosen.clients < 2 or chosen.turns < 2:
        parser.error("--clients and --turns must be at least 2")
    return chosen


def figures(run: Run) -> Json:
    times = [1000 * (done.end - done.start) for done in run.acknowledged]
    return {
        "turns": len(times),
        "turns_per_second": round(len(times) / run.seconds, 1),
        "median_ms": round(statistics.median(times), 1),
        "p95_ms": round(statistics.quantiles(times, n=20, method="inclusive")[-1], 1),
        "slowest_ms": round(max(times), 1),
        "failed_attempts": dict(run.failures),
    }


def speeds(model: ModelProcess, servers: list[Server], chosen: argparse.Namespace) -> list[Json]:
    urls, rows = [server.url for server in servers], []
    asyncio.run(Run(urls, 2).drive(traffic.separate(8, "proxy", "warm")))
    arms: list[tuple[str, traffic.Route, list[str]]] = [
        ("direct", "proxy", [model.url]),
        ("proxy", "proxy", urls),
        ("chat", "chat", urls),
    ]
    for load, (clients, delay) in enumerate(
        [(1, 0), (chosen.clients, 0), (chosen.clients, chosen.delay)]
    ):
        measured = {}
        for name, route, targets in arms:
            model.restart(delay)
            run = Run(targets, chosen.turns)
            asyncio.run(run.drive(traffic.separate(clients, route, f"{name}{load}")))
            own = measured[name] = figures(run)
            direct = measured["direct"]
            for key in ("median_ms", "p95_ms"):
                own[f"added_{key}"] = round(own[key] - direct[key], 1)
            share = own["turns_per_second"] / direct["turns_per_second"]
            own["relative_throughput"] = round(share, 3)
            rows.append({"clients": clients, "model_delay_s": delay, "route": name, **own})
            print(f"measured {name}: {clients} clients, {delay} s", file=sys.stderr)
    return rows


def failover(model: ModelProcess, servers: list[Server], chosen: argparse.Namespace) -> Json:
    speakers, (victim, survivor) = traffic.mixed(chosen.clients), servers

    def kill_halfway(done: int) -> None:
        if done == chosen.clients * chosen.turns // 2:
            victim.kill()

    model.restart()
    run = Run([server.url for server in servers], chosen.turns, kill_halfway)
    asyncio.run(run.drive(speakers))
    users = sorted({speaker.user for speaker in speakers})
    seen = model.restart()
    found = faults(run.acknowledged, stored.read(survivor.url, users), seen)
    return {
        **figures(run),
        "users": len(users),
        "retried_turns": sum(done.attempts > 1 for done in run.acknowledged),
        "broken_off_turns": sum(done.reply is None for done in run.acknowledged),
        "upstream_requests": len(seen),
        "faults": {kind: sum(fault.kind == kind for fault in found) for kind in FAULTS},
        "first_faults": [": ".join(fault) for fault in found[:MOST_FAULTS_SHOWN]],
    }


@contextmanager
def deployment(
    postgres: str, chosen: argparse.Namespace, *flags: str
) -> Iterator[tuple[ModelProcess, list[Server]]]:
    """A stand-in model, and two servers on an empty schema."""
    with throwaway_schema(postgres) as db, ModelProcess() as model:
        flags += ("--upstream", model.url, "--budget", str(chosen.budget))
        flags += ("--rate-limit", NO_RATE_LIMIT)
        env = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": MODEL, "OPENAI_API_KEY": "-"}
        with Server(*flags, db=db, env=env) as one, Server(*flags, db=db, env=env) as other:
            yield model, [one, other]


def measure(postgres: str, chosen: argparse.Namespace) -> Json:
    speed = []
    if not chosen.failover_only:
        # Learning by a model would time the stand-in, and its late calls would join the next run.
        with deployment(postgres, chosen, "--learn", "rules") as (model, servers):
            speed = speeds(model, servers, chosen)
    with deployment(postgres, chosen) as (model, servers):
        return {
            "model_involved": False,
            "cores": os.cpu_count(),
            "settings": {name: value for name, value in vars(chosen).items() if name != "out"},
            "speed": speed,
            "failover": failover(model, servers, chosen),
        }


def table(rows: list[Json]) -> str:
    lines = [
        "| Clients | Model, s | Route | Turns a second | Median, ms | p95, ms | Added median, ms |",
        "|---|---|---|---|---|---|---|",
    ]
    keys = [
        "clients",
        "model_delay_s",
        "route",
        "turns_per_second",
        "median_ms",
        "p95_ms",
        "added_median_ms",
    ]
    return "\n".join(lines + [f"| {' | '.join(str(row[k]) for k in keys)} |" for row in rows])


def main() -> None:
    chosen, postgres = options(), os.environ.get("CTXMEM_TEST_POSTGRES")
    if not postgres:
        raise SystemExit("set CTXMEM_TEST_POSTGRES to a postgres:// URL")
    try:
        report = measure(postgres, chosen)
    except Unanswered as cause:
        raise SystemExit(str(cause)) from cause
    if report["speed"]:
        print(table(report["speed"]))
    print(json.dumps(report["failover"], indent=2))
    if chosen.out:
        chosen.out.write_text(json.dumps(report, indent=2) + "\n")
    sys.exit(bool(report["failover"]["first_faults"]))


if __name__ == "__main__":
    main()
