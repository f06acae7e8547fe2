"""How `wrap` starts a client and its proxy. Shell scripts stand in for the clients."""

import json
import os
import pty
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from subprocess import Popen
from urllib.parse import urlsplit

import pytest

import binary
from project import Project
from upstream import Upstream

# Says where it was pointed, waits for a line or the end of its input, and asks the model.
ASKING = """
import json, sys, urllib.request
url = json.loads(sys.argv[2])["env"]["ANTHROPIC_BASE_URL"]
print(url, flush=True)
sys.stdin.readline()
body = {"model": "claude-opus-5", "max_tokens": 9, "messages": [{"role": "user", "content": "hi"}]}
headers = {"anthropic-version": "2023-06-01", "content-type": "application/json"}
request = urllib.request.Request(url + "/v1/messages", json.dumps(body).encode(), headers)
print(json.load(urllib.request.urlopen(request))["content"][0]["text"])
"""


@pytest.fixture
def project(tmp_path: Path) -> Project:
    project = Project(tmp_path)
    (tmp_path / "asking.py").write_text(ASKING)
    project.install_script("claude", f'exec {sys.executable} ~/asking.py "$@"')
    return project


@pytest.fixture
def upstream() -> Iterator[Upstream]:
    with Upstream() as upstream:
        yield upstream


def start(project: Project, *arguments: str) -> tuple[Popen[str], str]:
    """A `wrap` whose client has printed its first line."""
    process = project.start(str(binary.path()), "wrap", *arguments)
    assert process.stdout
    return process, process.stdout.readline().strip()


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_exit_status_is_the_clients(project: Project, script: str, status: int) -> None:
    project.install_script("codex", script)
    done = project.wrap("codex")
    assert (done.returncode, done.stdout, done.stderr) == (status, "", "")


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        (["--help"], ["--help"]),
        (["-v", "-h", "a b", ""], ["-v", "-h", "a b", ""]),
        (["--budget", "30k", "-p", "x", "--upstream=http://127.0.0.1:9"], ["-p", "x"]),
        (["-p", "--", "--budget"], ["-p", "--", "--budget"]),
        (["--", "-p", "--budget"], ["-p", "--budget"]),
    ],
)
def test_arguments_go_to_the_client(project: Project, given: list[str], passed: list[str]) -> None:
    project.install_script("claude", 'shift 2; printf "%s\\n" "$@"')
    assert project.wrap("claude", *given).stdout.splitlines() == passed


def test_a_client_that_is_not_installed_is_named(project: Project) -> None:
    project.env["PATH"] = str(project.programs)
    done = project.wrap("codex")
    assert done.returncode == 127
    assert "npm install -g @openai/codex" in done.stderr


def test_the_users_upstream_is_kept_and_their_settings_are_not_written(
    project: Project, upstream: Upstream
) -> None:
    settings = project.home / ".claude/settings.json"
    settings.parent.mkdir()
    text = json.dumps({"env": {"ANTHROPIC_BASE_URL": upstream.url}})
    settings.write_text(text)
    assert project.wrap("claude").stdout.endswith("Noted.\n")
    assert [exchange.path for exchange in upstream.exchanges] == ["/v1/messages"]
    assert settings.read_text() == text


def test_a_dotenv_file_neither_redirects_nor_reaches_the_client(
    project: Project, upstream: Upstream
) -> None:
    project.env["ANTHROPIC_BASE_URL"] = upstream.url
    (project.folder / ".env").write_text("CTXMEM_UPSTREAM=http://127.0.0.1:9\nOPENAI_API_KEY=x\n")
    assert project.wrap("claude").stdout.endswith("Noted.\n")
    project.install_script("codex", 'echo "${OPENAI_API_KEY-unset}"')
    assert project.wrap("codex").stdout == "unset\n"


def test_the_exit_line_counts_this_run_alone(project: Project, upstream: Upstream) -> None:
    for _ in range(2):
        (line,) = project.wrap("--upstream", upstream.url, "claude").stderr.splitlines()
        assert line.startswith("ctxmem: 1 request")


def test_one_wrap_leaves_and_the_other_goes_on(project: Project, upstream: Upstream) -> None:
    started = [start(project, "--upstream", upstream.url, "claude")[0] for _ in range(2)]
    assert [process.communicate("\n")[0] for process in started] == ["Noted.\n"] * 2


@pytest.mark.parametrize("differs", [None, "upstream", "database"])
def test_a_server_is_reused_only_with_the_same_upstream_and_database(
    project: Project, upstream: Upstream, differs: str | None
) -> None:
    project.env["CTXMEM_DB"] = str(project.home / "shared.db")
    its_upstream = "http://127.0.0.1:9" if differs == "upstream" else upstream.url
    its_db = "other.db" if differs == "database" else project.env["CTXMEM_DB"]
    with binary.Server("--upstream", its_upstream, db=its_db) as server:
        project.env["CTXMEM_PORT"] = str(urlsplit(server.url).port)
        url, reply = project.wrap("--upstream", upstream.url, "claude").stdout.splitlines()
    assert (url.startswith(f"{server.url}/"), reply) == (differs is None, "Noted.")
    assert "wrap" not in project.run(str(binary.path()), "conv", "list").stdout


def test_another_program_at_the_port_gets_no_key(project: Project, upstream: Upstream) -> None:
    with Upstream() as other:
        project.env["CTXMEM_PORT"] = str(urlsplit(other.url).port)
        assert project.wrap("--upstream", upstream.url, "claude").stdout.endswith("Noted.\n")
    assert [exchange.raw for exchange in other.exchanges] == [b""]


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT"])
def test_a_signal_to_wrap_reaches_the_client(project: Project, name: str) -> None:
    project.install_script(
        "codex", f"trap 'exit 5' {name}; echo ready; while :; do sleep 0.1; done"
    )
    process, _ = start(project, "codex")
    process.send_signal(signal.Signals[f"SIG{name}"])
    process.communicate(timeout=60)
    assert process.returncode == 5


def test_the_terminal_is_the_clients_and_ctrl_c_reaches_it_once(project: Project) -> None:
    counting = "n=0; trap 'n=$((n+1))' INT; test -t 0 && echo ready"
    project.install_script("codex", f"{counting}; for _ in 1 2 3 4; do sleep 0.5; done; exit $n")
    child, terminal = pty.fork()
    if child == 0:
        os.execve(binary.path(), ["ctxmem", "wrap", "codex"], project.env)
    assert os.read(terminal, 99).startswith(b"ready")
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_a_client_that_suspends_itself_gives_the_shell_back(project: Project) -> None:
    project.install_script("codex", "echo ready; kill -STOP $$; exit 3")
    process, _ = start(project, "codex")
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    os.killpg(process.pid, signal.SIGCONT)
    process.communicate(timeout=60)
    assert process.returncode == 3
