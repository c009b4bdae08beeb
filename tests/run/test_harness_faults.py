"""A fault outside the sandbox is an `error`, and resuming mends it."""

import os
import socket
import subprocess
from contextlib import closing, contextmanager, suppress
from threading import Thread

import docker
import pytest

from redhand.model import Outcome
from redhand.store import StoredRun
from support.cli import attempts, eventually, finish, redhand, start
from support.machine import containers_of
from support.model_server import ModelServer, Turn
from support.paid import paid_run, records, spent_usd

SLOW = [Turn("Working.", pause_s=3)]


def outcomes(out):
    return [attempt.outcome for attempt in attempts(out)]


@pytest.mark.usefixtures("docker_backend")
def test_the_container_is_killed_from_outside(tmp_path):
    out = tmp_path / "out"
    with ModelServer(SLOW) as server, closing(docker.from_env()) as client:
        command = paid_run(tmp_path, runs=1, sandbox="docker")
        process = start(*command, "--max-cost", 1, env=server.environ)
        eventually(lambda: server.requests, process)
        for container in containers_of(StoredRun(out).manifest.id, running_only=True):
            with suppress(docker.errors.APIError):  # The reference's own may be on its way out.
                client.api.kill(container)
        assert "killed from outside" in finish(process, 2).stderr
        [attempt] = attempts(out)
        assert attempt.outcome is Outcome.ERROR
        assert attempt.cost_usd == pytest.approx(server.billed_usd)
        server.script = [Turn("Done.")]
        redhand("resume", out, env=server.environ)
    assert outcomes(out) == [Outcome.SOLVED]


@contextmanager
def way_to_docker(path):
    """A socket of the test's own in front of the engine. Leaving the block cuts it."""
    engine = docker.from_env().api.get_adapter("http+docker://").socket_path
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    sockets = [listener]

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(engine)
                sockets.extend((near, far))
                for ends in ((near, far), (far, near)):
                    Thread(target=pump, args=ends, daemon=True).start()

    Thread(target=serve, daemon=True).start()
    try:
        yield f"unix://{path}"
    finally:
        path.unlink()
        for end in sockets:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)


@pytest.mark.usefixtures("docker_backend")
def test_the_engine_goes_away(tmp_path):
    out = tmp_path / "out"
    with ModelServer(SLOW) as server:
        with way_to_docker(tmp_path / "d.sock") as host:
            command = (*paid_run(tmp_path, runs=4, sandbox="docker"), "--max-cost", 1)
            process = start(*command, env={**server.environ, "DOCKER_HOST": host})
            eventually(lambda: server.requests, process)
        last_line = finish(process, 2).stderr.splitlines()[-1]
        assert "Docker is not reachable" in last_line
        assert "redhand resume" in last_line
        assert outcomes(out) == [Outcome.ERROR]
        server.script = [Turn("Done.")]
        redhand("resume", out, env=server.environ)
    assert outcomes(out) == [Outcome.SOLVED] * 4
    assert containers_of(StoredRun(out).manifest.id) == []


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if os.getuid() != 0 or subprocess.run(mount).returncode != 0:
        pytest.skip("a small disk takes root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_the_results_disk_fills_up(tmp_path, small_disk):
    filler = small_disk / "filler"
    with ModelServer([Turn("Working.", pause_s=0.2)]) as server:
        process = start(*paid_run(tmp_path, runs=8), "--max-cost", 1, env=server.environ)
        eventually(lambda: records(small_disk), process)
        with filler.open("wb", buffering=0) as file:
            while process.poll() is None:  # Whatever the run frees is taken at once.
                with suppress(OSError):
                    file.write(bytes(4 << 20))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.01)
        last_line = finish(process, 2).stderr.splitlines()[-1]
        assert "No space left" in last_line
        assert "redhand resume" in last_line
        assert set(outcomes(small_disk)) <= {Outcome.SOLVED, Outcome.ERROR}
        filler.unlink()
        redhand("resume", small_disk, env=server.environ)
    assert outcomes(small_disk) == [Outcome.SOLVED] * 8
    assert server.billed_usd <= spent_usd(small_disk) + 1e-9
