"""The part of the contract that `local` says it lacks."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import redhand
from redhand.errors import RedhandError, SandboxFault
from redhand.sandbox.contract import Ending, Needs
from support.cli import eventually
from support.sandboxes import ISOLATING, opened, prepared, python, running, sh, unique_sleep


@pytest.fixture(scope="module", params=ISOLATING)
def site(request):
    return prepared(request.param)


@pytest.fixture(scope="module")
def sandbox(site):
    with opened(*site, memory_mb=128, processes=48) as (sandbox, _):
        yield sandbox


def test_the_host_s_loopback_is_out_of_reach_until_exposed(sandbox):
    connect = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1]))"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert b"ConnectionRefusedError" in python(sandbox, connect, port).stderr
        assert python(sandbox, connect, sandbox.expose(port)).ok
        listener.settimeout(120)
        listener.accept()[0].close()
    assert sh(sandbox, "tail -n +2 /proc/net/route | grep -v ^lo").stdout == b""


def test_the_host_s_files_are_out_of_sight(site, sandbox, tmp_path):
    (tmp_path / "key").write_text("secret")
    with opened(*site) as (_, other_workspace):
        for path in (tmp_path / "key", other_workspace, redhand.__file__, __file__):
            assert sandbox.exec(["test", "-e", str(path)]).exit_code == 1, path
    assert b"No module named" in python(sandbox, "import redhand").stderr


def test_the_user_has_no_privileges(sandbox):
    status = sh(sandbox, "id -un; grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status").stdout
    none = b"0" * 16
    assert status.split() == [b"agent", b"CapEff:", none, b"CapBnd:", none, b"NoNewPrivs:", b"1"]
    assert not sh(sandbox, "touch mine && chown 4321 mine").ok


@pytest.mark.parametrize("folder", ["/", "/etc", "/usr/bin", "$(dirname $(command -v pytest))"])
def test_system_folders_are_read_only(sandbox, folder):
    assert not sh(sandbox, f"touch {folder}/planted").ok


def test_the_supervisor_cannot_be_tampered_with(sandbox):
    assert sh(sandbox, "kill -STOP 1; kill -KILL -1; echo survived").stdout == b"survived\n"
    assert not sh(sandbox, "cat /proc/1/environ").ok
    limit = "import resource as r, sys; r.prlimit(int(sys.argv[1]), r.RLIMIT_CPU, (500, 500))"
    assert b"PermissionError" in python(sandbox, limit, 1).stderr
    assert python(sandbox, limit, 0).ok


def test_too_much_memory_ends_the_command(sandbox):
    result = python(sandbox, "import time; held = b'x' * (300 << 20); time.sleep(600)")
    assert (result.ending, result.exit_code) == (Ending.MEMORY_LIMIT, None)
    assert sh(sandbox, "true").ok


def test_memory_that_forks_share_is_counted_once(sandbox):
    script = "import os, time; held = b'x' * (50 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    assert python(sandbox, script).ok
    sandbox.stop_processes()


def test_too_many_processes_end_the_command(sandbox):
    sleep = unique_sleep()
    result = sh(sandbox, f"for n in $(seq 80); do {sleep} & done; wait")
    assert result.ending is Ending.PROCESS_LIMIT
    assert not running(sleep)
    assert sh(sandbox, "true").ok


def test_many_short_lived_orphans_are_not_too_many(sandbox):
    orphan = "pid=$(true & echo $!); while kill -0 $pid; do :; done"
    assert sh(sandbox, f"for n in $(seq 60); do {orphan}; done 2>/dev/null").ok


def test_a_kill_from_outside_is_a_fault(site):
    sleep = unique_sleep()
    with opened(*site) as (sandbox, _), ThreadPoolExecutor() as pool:
        result = pool.submit(sandbox.exec, sleep.split())
        [process] = eventually(lambda: running(sleep))
        process.parent().kill()
        with pytest.raises(SandboxFault, match="killed from outside"):
            result.result()
        with pytest.raises(SandboxFault, match="killed from outside"):
            sh(sandbox, "true")


def test_bwrap_hides_a_redhand_that_is_installed_in_a_system_folder(monkeypatch):
    backend, _ = prepared("bwrap")
    folder = Path(socket.__file__).with_name("wsgiref")  # Stands in for the package.
    monkeypatch.setattr(redhand, "__file__", str(folder / "__init__.py"))
    with opened(backend, backend.prepare(Needs(), print)) as (sandbox, _):
        listing = sandbox.exec(["ls", "-A", str(folder)])
    assert (listing.ok, listing.stdout) == (True, b"")


@pytest.mark.parametrize("name", ["local", "bwrap"])
@pytest.mark.parametrize(
    "needs", [Needs(image="debian"), Needs(dockerfile=Path("Dockerfile")), Needs(setup="make")]
)
def test_only_docker_builds_images(name, needs):
    with pytest.raises(RedhandError, match="--sandbox docker"):
        prepared(name)[0].prepare(needs, print)
