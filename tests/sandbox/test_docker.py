"""What is particular to Docker: its engine, its containers and its images."""

import hashlib
import json
import os
import select
import socket
import socketserver
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from redhand.errors import RedhandError, SandboxFault, SandboxUnavailable
from redhand.sandbox.contract import CliBuild, Ending, Needs
from redhand.sandbox.docker import DockerBackend, images
from redhand.sandbox.docker.engine import connect
from support.cli import eventually
from support.sandboxes import opened, other_harness, prepared, running, sh, unique_sleep


@pytest.fixture(scope="module")
def site():
    return prepared("docker")


@pytest.fixture(scope="module")
def api(site):
    return connect().api


@pytest.fixture(scope="module")
def base(api):
    """What redhand's image was built from."""
    names = (os.environ.get("REDHAND_BASE_IMAGE"), images.PUBLIC_BASE, images.OFFLINE_BASE)
    return next(name for name in names if name and api.images(name))


@pytest.fixture
def run_id():
    return uuid.uuid4().hex


@pytest.fixture
def build(site, api):
    """Prepares an environment, and removes its image afterwards."""
    built = set()

    def prepare(progress=print, **needs):
        environment = DockerBackend().prepare(Needs(**needs), progress)
        built.add(environment.id)
        return environment

    yield prepare
    for image in built - {site[1].id}:
        eventually(lambda image=image: not api.containers(all=True, filters={"ancestor": image}))
        api.remove_image(image)


def containers(api, run_id):
    return api.containers(all=True, filters={"label": f"redhand.run={run_id}"})


def test_a_container_is_locked_down_labelled_and_removed(site, api, run_id):
    with opened(*site, run_id=run_id, memory_mb=256, cpus=0.5, processes=64):
        [found] = containers(api, run_id)
        config = api.inspect_container(found["Id"])["HostConfig"]
    expected = {
        "NetworkMode": "none",
        "ReadonlyRootfs": True,
        "CapDrop": ["ALL"],
        "Memory": 256 << 20,
        "NanoCpus": 500_000_000,
        "PidsLimit": 64,
    }
    assert {key: config[key] for key in expected} == expected
    assert [mount["Destination"] for mount in found["Mounts"] if mount["RW"]] == ["/workspace"]
    eventually(lambda: not containers(api, run_id))


def test_a_dead_harness_s_container_stops_and_is_swept(site, api, run_id):
    with other_harness("docker", "sleep 600", run_id):
        site[0].sweep()
        assert [found["State"] for found in containers(api, run_id)] == ["running"]
    eventually(lambda: all(found["State"] != "running" for found in containers(api, run_id)))
    site[0].sweep()
    eventually(lambda: not containers(api, run_id))


@pytest.mark.parametrize("act", ["kill", "stop", "remove_container"])
def test_ending_a_container_through_docker_is_a_fault(site, api, run_id, act):
    with opened(*site, run_id=run_id) as (sandbox, _):
        [found] = containers(api, run_id)
        getattr(api, act)(found["Id"], **({"force": True} if act == "remove_container" else {}))
        with pytest.raises(SandboxFault, match="from outside") as caught:
            sh(sandbox, "true")
    assert not isinstance(caught.value, SandboxUnavailable)


def test_a_fork_bomb_is_the_agent_s_failure(site):
    with opened(*site, processes=64, cpus=0.5) as (sandbox, _):
        result = sh(sandbox, "bomb() { bomb | bomb & }; bomb; sleep 600")
        assert result.ending is Ending.PROCESS_LIMIT
        assert sh(sandbox, "true").ok


def test_filling_the_folders_in_memory_leaves_the_sandbox_working(site):
    with opened(*site, memory_mb=128) as (sandbox, _):
        result = sh(sandbox, "for folder in /tmp $HOME /dev/shm; do yes >$folder/f; done")
        assert result.stderr.count(b"No space left") == 3
        assert sh(sandbox, "true").ok


@contextmanager
def forwarded_engine(api, path):
    """A socket that leads to the engine until the block ends."""
    target, cut = api._custom_adapter.socket_path, threading.Event()

    class Server(socketserver.ThreadingUnixStreamServer):
        def finish_request(self, request, client_address):
            with socket.socket(socket.AF_UNIX) as engine, suppress(OSError):
                engine.connect(target)
                peers = {request: engine, engine: request}
                while not cut.is_set():
                    for ready in select.select(list(peers), [], [], 0.02)[0]:
                        if not (data := ready.recv(65536)):
                            return
                        peers[ready].sendall(data)

    with Server(str(path), None) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def vanish():
            server.shutdown()
            path.unlink(missing_ok=True)
            cut.set()

        try:
            yield vanish
        finally:
            vanish()


def test_a_vanished_engine_is_told_apart(site, api, run_id, tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("e") / "s"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{path}")
    backend, sleep = DockerBackend(), unique_sleep()
    with (
        forwarded_engine(api, path) as vanish,
        opened(backend, site[1], run_id=run_id) as (sandbox, _),
        ThreadPoolExecutor() as pool,
    ):
        result = pool.submit(sandbox.exec, sleep.split())
        eventually(lambda: running(sleep))
        vanish()
        with pytest.raises(SandboxUnavailable, match="Docker is not reachable"):
            result.result()
    with pytest.raises(SandboxUnavailable), opened(backend, site[1]):
        pass
    site[0].sweep()
    eventually(lambda: not containers(api, run_id))


def test_docker_contexts_are_honoured(api, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("c")
    meta = folder / "contexts" / "meta" / hashlib.sha256(b"mine").hexdigest() / "meta.json"
    meta.parent.mkdir(parents=True)
    endpoint = {"Host": f"unix://{folder}/s", "SkipTLSVerify": False}
    meta.write_text(json.dumps({"Name": "mine", "Metadata": {}, "Endpoints": {"docker": endpoint}}))
    (folder / "config.json").write_text('{"currentContext": "mine"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    with pytest.raises(SandboxUnavailable, match=r"No such file or directory.*Start Docker"):
        DockerBackend().check()
    with forwarded_engine(api, folder / "s"):
        assert DockerBackend().check().startswith("Docker ")
    monkeypatch.setenv("DOCKER_CONTEXT", "mistyped")
    with pytest.raises(SandboxUnavailable, match="mistyped"):
        DockerBackend().check()


@pytest.fixture
def unheard_image():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unheard.getsockname()[1]}/base:1"


def test_an_image_that_cannot_be_pulled_is_named(site, unheard_image, monkeypatch):
    with pytest.raises(RedhandError, match=f"cannot pull the image {unheard_image}"):
        site[0].prepare(Needs(image=unheard_image), print)
    with pytest.raises(RedhandError, match="Not An Image"):
        site[0].prepare(Needs(image="Not An Image"), print)
    monkeypatch.delenv("REDHAND_BASE_IMAGE", raising=False)
    monkeypatch.setattr(images, "PUBLIC_BASE", unheard_image)
    monkeypatch.setattr(images, "OFFLINE_BASE", "redhand-absent:local")
    with pytest.raises(RedhandError, match=r"cannot pull.*REDHAND_BASE_IMAGE"):
        site[0].prepare(Needs(), print)


def test_the_offline_base_stands_in_for_the_public_one(site, base, unheard_image, monkeypatch):
    monkeypatch.setattr(images, "OFFLINE_BASE", base)
    monkeypatch.setattr(images, "PUBLIC_BASE", unheard_image)
    monkeypatch.delenv("REDHAND_BASE_IMAGE", raising=False)
    assert site[0].prepare(Needs(), print).id == site[1].id


def test_a_set_up_runs_once_whoever_asks(site, build, tmp_path, run_id):
    (tmp_path / "dependency.js").write_text(f"module.exports = '{run_id}'")
    setup = "mkdir node_modules\ncp dependency.js node_modules/\necho 'é \"x\"' >/opt/made"
    lines = []
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(build, lines.append, setup=setup, setup_folder=tmp_path) for _ in "ab"]
    assert jobs[0].result() == jobs[1].result()
    assert sum(line.startswith("Building") for line in lines) == 1
    with opened(site[0], jobs[0].result()) as (sandbox, _):
        result = sh(sandbox, "ls -A; cat /opt/made; node -p 'require(\"dependency\")'")
    assert result.stdout.decode() == f'é "x"\n{run_id}\n'


def test_a_failed_set_up_shows_its_last_words(build):
    with pytest.raises(RedhandError, match=r"failed: no such thing \| .*code: 7"):
        build(setup="echo no such thing >&2; exit 7")


def test_a_dockerfile_is_built_once_and_its_image_gets_the_clis(site, build, tmp_path, run_id):
    for path in ("workspace/a.py", "notes"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(run_id)
    (tmp_path / ".dockerignore").write_bytes(b"\xef\xbb\xbfnotes\r\n\r\n# A comment\r\n")
    steps = [f"FROM {site[1].id}", "COPY . /task", "ENV GREETING=hello"]
    (tmp_path / "Dockerfile").write_bytes("\r\n".join(steps).encode("utf-8-sig"))
    codex = CliBuild("openai-codex-cli-bin", "0.169.0", "codex_cli_bin", "bin/codex")
    environment = build(dockerfile=tmp_path / "Dockerfile")
    with opened(site[0], build(image=environment.id, clis=(codex,))) as (sandbox, _):
        files = sh(sandbox, "cd /task; find . -type f | sort").stdout.split()
        assert files == [b"./.dockerignore", b"./Dockerfile", b"./workspace/a.py"]
        assert sh(sandbox, "echo $GREETING; codex --version").stdout.startswith(b"hello\ncodex-cli")
    lines = []
    (tmp_path / "workspace" / "a.py").touch()
    assert build(lines.append, dockerfile=tmp_path / "Dockerfile") == environment
    assert lines == []


def test_a_dockerfile_without_pytest_is_given_it_and_an_image_is_not(site, base, tmp_path):
    (tmp_path / "Dockerfile").write_text(f"FROM {base}\n")
    needs = Needs(programs=("pytest",), dockerfile=tmp_path / "Dockerfile")
    assert site[0].prepare(needs, print).id == site[1].id
    with pytest.raises(RedhandError, match=f"{base} has no pytest"):
        site[0].prepare(Needs(programs=("pytest",), image=base), print)


def test_an_image_without_python_is_refused(site, api):
    [event] = api.import_image_from_data(bytes(1024)).splitlines()  # An empty archive.
    image = json.loads(event)["status"]
    try:
        with pytest.raises(RedhandError, match=f"{image} has no python3"):
            site[0].prepare(Needs(image=image), print)
    finally:
        api.remove_image(image)
