"""The `ctxmem` command that the wheel installs."""

import json
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import ctxmem
from chats import ORDERS

SCRIPT = str(Path(sysconfig.get_path("scripts"), "ctxmem"))


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_it_prints_and_exits_as_the_binary_does():
    for command in [[SCRIPT], [sys.executable, "-m", "ctxmem"]]:
        fitted = run(*command, "fit", str(ORDERS), "--budget", "2000")
        assert json.loads(fitted.stdout) == ctxmem.fit(ORDERS, 2000).request
    assert run(SCRIPT, "--version").stdout == f"ctxmem {ctxmem.__version__}\n"
    assert run(SCRIPT, "fit", "missing.json", "--budget", "9").returncode == 1
    assert run(SCRIPT, "fit").returncode == 2


def test_setup_names_the_script_and_not_python(tmp_path):
    assert run(SCRIPT, "setup", "claude", "--yes").returncode == 0
    assert (
        json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]["ctxmem"]["command"]
        == SCRIPT
    )
    assert f"{SCRIPT} hook" in (tmp_path / ".claude/settings.json").read_text()


def test_ctrl_c_stops_its_server():
    with subprocess.Popen(
        [SCRIPT, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        assert "listening" in server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(120) == 0
