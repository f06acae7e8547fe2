"""Runs the ctxmem binary, away from the settings and keys of whoever runs the checks."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parents[2]
PRIVATE = re.compile(
    r"(OPENAI|ANTHROPIC|CTXMEM|CLAUDE|XDG|LANGSMITH|LANGCHAIN)_.*|.*_PROXY", re.IGNORECASE
)
LISTENING = re.compile(r"ctxmem is listening on (http://127\.0\.0\.1:\d+)")


def path() -> Path:
    binary = Path(os.environ.get("CTXMEM_BIN") or ROOT / "target/debug/ctxmem").resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"there is no {binary}: run `cargo build`, or set CTXMEM_BIN")
    return binary


def environment(home: str | Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not PRIVATE.fullmatch(name)}
    return {**kept, "HOME": str(home), "CTXMEM_MODELS": str(Path(home, "models"))}


def run(*arguments: str) -> str:
    """The standard output of a command."""
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [path(), *arguments], cwd=home, env=environment(home), capture_output=True, check=False
        )
    if done.returncode:
        raise ValueError(done.stderr.decode().strip())
    return done.stdout.decode()


class Server:
    """`ctxmem serve` on a free port, with a database of its own unless `db` names one."""

    def __init__(self, *flags: str, db: str = "ctxmem.db", env: Mapping[str, str] = {}) -> None:
        self._command = [str(path()), "serve", "--port", "0", "--db", db, *flags]
        self._env = env
        self.url = ""

    def __enter__(self) -> Self:
        self._home = tempfile.TemporaryDirectory()
        self._log = Path(self._home.name, "stderr")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self._home.name,
                env={**environment(self._home.name), **self._env},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        first = self._process.stdout.readline() if self._process.stdout else ""
        listening = LISTENING.fullmatch(first.strip())
        if not listening:
            problem = f"the server did not start: {first}{self.log}"
            self.__exit__()
            raise RuntimeError(problem)
        self.url = listening[1]
        return self

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def kill(self) -> None:
        """Sends SIGKILL."""
        self._process.kill()

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.communicate()
        self._home.cleanup()
