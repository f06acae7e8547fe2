"""A fresh home with one repository in it, and running a client there."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import binary

RULE = "Indent with three spaces in this project."
LOGS = 48
KEY = "made-up"


def finding(number: int) -> str:
    """The one line of a log that is in no other."""
    return f"widget{number}x was built from revision {7919 * (number + 11)}"


def log(number: int) -> str:
    lines = [f"step {number}.{n}: compiled unit {n * 37 % 101} in {n} ms" for n in range(180)]
    lines[90] = finding(number)
    return "\n".join(lines)


class Project:
    def __init__(self, home: Path) -> None:
        self.home, self.folder, self.programs = home, home / "project", home / "bin"
        self.folder.mkdir()
        self.programs.mkdir()
        subprocess.run(["git", "init", "--quiet"], cwd=self.folder, check=True)
        for name in ("CLAUDE.md", "AGENTS.md"):
            (self.folder / name).write_text(RULE)
        for number in range(LOGS):
            (self.folder / f"{number}.log").write_text(log(number))
        self.env = {
            "HOME": str(home),
            "CTXMEM_MODELS": str(home / "models"),
            "PATH": f"{self.programs}:{os.environ['PATH']}",
            "ANTHROPIC_API_KEY": KEY,
            "CODEX_API_KEY": KEY,
            # `wrap` asks at this port for a server to reuse, so it is none of the user's.
            "CTXMEM_PORT": "0",
        }

    def install_real(self, client: str) -> None:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError(
                "the real clients run only without a network: use checks/clients/run"
            )
        program = Path(os.environ["CTXMEM_CLIENTS"], "node_modules/.bin", client)
        (self.programs / client).symlink_to(program.resolve(strict=True))

    def install_recorded(self, client: str) -> None:
        command = [
            sys.executable,
            "-B",
            str(Path(__file__).with_name("recorded_client.py")),
            client,
        ]
        self.install_script(client, f'exec {shlex.join(command)} "$@"')

    def install_script(self, client: str, script: str) -> None:
        program = self.programs / client
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def start(self, *command: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        with self.start(*command) as process:
            try:
                output, errors = process.communicate(timeout=600)
            finally:
                process.terminate()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def wrap(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(str(binary.path()), "wrap", *arguments)
