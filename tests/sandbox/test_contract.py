"""What `redhand.sandbox.contract` promises, on every back end."""

import hashlib
import os
import random
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from redhand.errors import RedhandError
from redhand.sandbox.contract import CliBuild, Ending, ExecResult, Needs
from support.cli import eventually
from support.sandboxes import (
    ALL,
    opened,
    other_harness,
    prepared,
    python,
    running,
    sh,
    unique_sleep,
)


@pytest.fixture(scope="module", params=ALL)
def site(request):
    return prepared(request.param)


@pytest.fixture(scope="module")
def shared(site):
    with opened(*site, output_mb=4) as (sandbox, workspace):
        yield sandbox, workspace


@pytest.fixture
def sandbox(shared):
    return shared[0]


def test_a_command_gives_its_status_and_both_streams(sandbox):
    result = sh(sandbox, "echo out; echo err >&2; exit 3")
    assert result == ExecResult(Ending.EXITED, 3, b"out\n", b"err\n")


def test_bytes_pass_through_unchanged(sandbox):
    data = random.Random(0).randbytes(3 << 20)
    assert sandbox.exec(["cat"], stdin=data).stdout == data
    odd = "caf\xe9 $HOME \udcff\n"
    assert sandbox.exec(["printf", "%s", odd]).stdout == os.fsencode(odd)


def test_stdin_ends_and_need_not_be_read(sandbox):
    assert sandbox.exec(["cat"], timeout=120).ok
    assert sandbox.exec(["true"], stdin=b"x" * (1 << 20), timeout=120).ok


@pytest.mark.parametrize(
    ("argv", "code"),
    [
        (["no-such-program"], 127),
        (["/"], 126),
        (["echo", "a\0b"], 126),
        (["sh", "-c", "kill -TERM $$"], 143),
        (["sh", "-c", "kill -PIPE $$"], 141),
    ],
)
def test_exit_codes_follow_the_shell(sandbox, argv, code):
    assert sandbox.exec(argv).exit_code == code


def test_commands_start_in_the_workspace_that_the_host_sees(shared):
    sandbox, workspace = shared
    assert sh(sandbox, "pwd; echo inside >note").stdout.decode().strip() == sandbox.workdir
    assert (workspace / "note").read_text() == "inside\n"


def test_a_fresh_sandbox_has_nothing_of_the_host_or_of_another(site, sandbox, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "swordfish")
    assert sh(sandbox, 'touch "$HOME/left" "${TMPDIR:-/tmp}/left"').ok
    with opened(*site) as (fresh, _):
        listing = sh(fresh, 'find "$HOME" "${TMPDIR:-/tmp}" . -name left; ls -A "$HOME"')
        assert (listing.ok, listing.stdout) == (True, b"")
        variables = fresh.exec(["env"], env={"GIVEN": "a=b c"}).stdout.decode().splitlines()
        assert {"GIVEN=a=b c", f"HOME={fresh.home}"} <= set(variables)
        assert "swordfish" not in "".join(variables)
        assert b"GIVEN" not in fresh.exec(["env"]).stdout
        assert not Path(fresh.home).is_relative_to(fresh.workdir)


def test_the_tools_of_a_task_work(site):
    files = {"shop.py": "", "test_it.py": "import shop\ndef test_it(): pass\n"}
    with opened(*site, files=files) as (sandbox, _):
        assert sh(sandbox, "mkdir tests && mv test_it.py tests").ok
        for runner in ("pytest", "python3 -m pytest"):
            result = sh(sandbox, f"{runner} -q")
            assert (b"1 passed" in result.stdout, result.stderr) == (True, b"")
        assert sh(sandbox, "node -p 6*7 && python -c 'print(1)'").stdout == b"42\n1\n"
        assert sh(sandbox, "echo >>shop.py && git init -q && git add . && git status").ok


def test_what_is_installed_into_python_does_not_outlive_the_sandbox(site):
    plant = "import sysconfig; open(sysconfig.get_path('purelib') + '/planted.py', 'w')"
    with opened(*site) as (sandbox, _):
        python(sandbox, plant)
    with opened(*site) as (sandbox, _):
        assert b"No module named 'planted'" in python(sandbox, "import planted").stderr


def test_the_agent_clis_are_on_path(site):
    clis = (
        CliBuild("claude-agent-sdk", "0.2.205", "claude_agent_sdk/_bundled", "claude"),
        CliBuild("openai-codex-cli-bin", "0.169.0", "codex_cli_bin", "bin/codex"),
    )
    backend = site[0]
    with opened(backend, backend.prepare(Needs(clis=clis), print)) as (sandbox, _):
        versions = sh(sandbox, "claude --version && codex --version").stdout
    assert versions == b"2.1.358 (Claude Code)\ncodex-cli 0.169.0\n"


def test_a_missing_program_is_named_before_any_attempt(site):
    with pytest.raises(RedhandError, match="no-such-tool"):
        site[0].prepare(Needs(programs=("no-such-tool",)), print)


def test_a_detached_child_lives_until_processes_are_stopped(sandbox):
    sleep = unique_sleep()
    assert sh(sandbox, f"env -i setsid {sleep} & echo started").stdout == b"started\n"
    eventually(lambda: running(sleep))
    assert sh(sandbox, "true").ok
    assert running(sleep)
    sandbox.stop_processes()
    assert not running(sleep)
    assert sh(sandbox, "true").ok


def test_a_leftover_child_does_not_write_into_the_next_result(sandbox):
    assert sh(sandbox, "(while :; do echo noise; touch alive; sleep 0.01; done) &").ok
    result = sh(sandbox, "rm -f alive; until [ -e alive ]; do sleep 0.01; done; echo mine")
    sandbox.stop_processes()
    assert result.stdout == b"mine\n"


def test_closing_ends_every_process(site):
    sleep = unique_sleep()
    with opened(*site) as (sandbox, _):
        sh(sandbox, f"setsid {sleep} &")
        eventually(lambda: running(sleep))
    assert not running(sleep)


def test_a_time_limit_ends_every_process(sandbox):
    earlier, hung = unique_sleep(), unique_sleep()
    sh(sandbox, f"setsid {earlier} &")
    eventually(lambda: running(earlier))
    result = sh(sandbox, f"trap '' TERM; {hung}", timeout=0.2)
    assert (result.ending, result.exit_code) == (Ending.TIMED_OUT, None)
    assert not running(earlier) + running(hung)


def test_cancelling_keeps_the_output_so_far(sandbox):
    sleep, cancel = unique_sleep(), threading.Event()
    with ThreadPoolExecutor() as pool:
        result = pool.submit(sh, sandbox, f"echo so far; {sleep}", cancel=cancel)
        eventually(lambda: running(sleep))
        cancel.set()
    assert result.result() == ExecResult(Ending.CANCELLED, None, b"so far\n", b"")
    assert not running(sleep)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_endless_output_is_cut_at_the_limit(sandbox, stream):
    result = sh(sandbox, "yes" if stream == "stdout" else "yes >&2")
    assert result.ending is Ending.OUTPUT_LIMIT
    assert getattr(result, stream) == b"y\n" * (2 << 20)
    assert sh(sandbox, "echo next").stdout == b"next\n"


def test_output_of_exactly_the_limit_is_allowed(sandbox):
    result = sh(sandbox, "head -c 4194304 /dev/zero; head -c 4194304 /dev/zero >&2")
    assert (result.ok, len(result.stdout), len(result.stderr)) == (True, 4 << 20, 4 << 20)


@pytest.mark.parametrize(
    "script",
    [
        "head -c 50000000 /dev/zero >big",
        "for n in 1 2 3 4 5 6; do head -c 1000000 /dev/zero >$n; done; sleep 600",
    ],
    ids=["one file", "many files"],
)
def test_filling_the_workspace_ends_the_command(site, script):
    with opened(*site, workspace_mb=2) as (sandbox, workspace):
        assert sh(sandbox, script).ending is Ending.WORKSPACE_LIMIT
        assert sum(file.stat().st_size for file in workspace.iterdir()) <= 6_000_000


def test_the_host_can_read_and_delete_what_was_locked(site):
    backend, environment = site
    with opened(backend, environment) as (sandbox, workspace):
        assert sh(sandbox, 'mkdir d "$HOME/d"; echo x >d/f; chmod 0 d/f d "$HOME/d" .').ok
        assert sh(sandbox, "true").ending is Ending.EXITED
    assert not workspace.parent.exists()


@pytest.mark.parametrize("signal", ["KILL", "INT", "TERM"])
def test_killing_the_supervisor_is_no_fault(site, signal):
    sleep = unique_sleep()
    with opened(*site) as (sandbox, _):
        sh(sandbox, f"setsid {sleep} &")
        eventually(lambda: running(sleep))
        assert sh(sandbox, f"kill -{signal} $PPID").ending is Ending.EXITED
        sandbox.stop_processes()
        assert not running(sleep)
        assert sh(sandbox, "echo again").stdout == b"again\n"


@pytest.mark.parametrize("name", ALL)
def test_a_sandbox_ends_with_its_harness_and_only_then_is_swept(name):
    backend, _ = prepared(name)
    sleep = unique_sleep()
    with other_harness(name, f"setsid {sleep} & wait") as (harness, workspace):
        eventually(lambda: running(sleep), harness)
        backend.sweep()
        assert running(sleep)
        assert Path(workspace).is_dir()
    eventually(lambda: not running(sleep))
    backend.sweep()
    eventually(lambda: not Path(workspace).parent.exists())


@contextmanager
def serving(handle):
    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 256

        def finish_request(self, request, client_address):
            handle(request)

    with Server(("127.0.0.1", 0), None) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def echo_then_digest(connection):
    digest = hashlib.sha256()
    while data := connection.recv(65536):
        digest.update(data)
        connection.sendall(data)
    connection.sendall(digest.digest())


CLIENTS = """
import hashlib, os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor

def talk(size):
    data = os.urandom(size)
    with socket.create_connection(("localhost", int(sys.argv[1]))) as connection:
        def send():
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
        threading.Thread(target=send).start()
        return connection.makefile("rb").read() == data + hashlib.sha256(data).digest()

with ThreadPoolExecutor(8) as pool:
    print(sum(pool.map(talk, [5 << 20, 3 << 20, *range(198)])))
"""


def test_an_exposed_port_carries_many_connections_both_ways(sandbox):
    with serving(echo_then_digest) as port:
        result = python(sandbox, CLIENTS, sandbox.expose(port))
    assert (result.stdout, result.stderr) == (b"200\n", b"")


def test_a_server_learns_that_its_client_was_killed(sandbox):
    gone = threading.Event()

    def stream(connection):
        try:
            while True:
                connection.sendall(b"x" * 65536)
        except OSError:
            gone.set()

    client = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1])).recv(1)"
    with serving(stream) as port:
        assert python(sandbox, client, sandbox.expose(port)).ok
        assert gone.wait(120)


def test_a_client_learns_that_nothing_listens_on_the_host(sandbox):
    client = """
import socket, sys
try:
    print(socket.create_connection(("127.0.0.1", sys.argv[1])).recv(1) or "closed")
except ConnectionError:
    print("closed")
"""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = python(sandbox, client, sandbox.expose(unheard.getsockname()[1]))
    assert result.stdout == b"closed\n"
