"""Installs the package into an empty environment outside the checkout, and runs the README's first
example and the command there. Each argument is a wheel or a git URL.

A git URL is built by maturin, which takes MATURIN_PEP517_ARGS and CARGO_TARGET_DIR from the environment.
"""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

README = Path(__file__).resolve().parents[1] / "README.md"


def check(source: str) -> None:
    example = re.findall(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)[0]
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        scripts = Path(folder, "Scripts" if os.name == "nt" else "bin")

        def run(program: str, *arguments: str) -> str:
            return subprocess.check_output([scripts / program, *arguments], cwd=folder, text=True)

        run("pip", "install", "--quiet", "--disable-pip-version-check", source)
        printed = run("python", "-I", "-c", example) + run("ctxmem", "--version")
    if not re.fullmatch(r"managed: .* of 3,000 tokens.*\nctxmem \S+\n", printed, re.DOTALL):
        sys.exit(f"{source} printed:\n{printed}")
    print("ok", source)


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit("usage: check_install.py (WHEEL | git+URL#subdirectory=crates/python)...")
    for argument in sys.argv[1:]:
        check(argument if argument.startswith("git+") else os.path.abspath(argument))
