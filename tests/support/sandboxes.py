"""Opening sandboxes in tests, and watching them from the host."""

import itertools
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import cache

import psutil

from redhand.model import Limits
from redhand.sandbox.contract import Needs
from redhand.sandbox.folders import scratch_folder
from support.cli import environment
from support.machine import require_backend, require_program

ALL = ("local", "bwrap", "docker")
ISOLATING = ("bwrap", "docker")
_numbers = itertools.count()


@cache
def prepared(name):
    if name != "docker":
        require_program("node")
    backend = require_backend(name)
    return backend, backend.prepare(Needs(programs=("node", "pytest", "git")), print)


@contextmanager
def opened(backend, environment, *, files=None, run_id="test", **limits):
    with scratch_folder() as workspace:
        for name, text in (files or {}).items():
            (workspace / name).write_text(text)
        with backend.open(environment, workspace, Limits(**limits), run_id=run_id) as sandbox:
            yield sandbox, workspace


def sh(sandbox, script, **options):
    return sandbox.exec(["sh", "-c", script], **{"timeout": 120, **options})


def python(sandbox, script, *arguments, **options):
    argv = ["python3", "-c", script, *map(str, arguments)]
    return sandbox.exec(argv, **{"timeout": 120, **options})


def unique_sleep():
    """A command that no other test runs, by which the host can find its process."""
    return f"sleep 600.{os.getpid()}{next(_numbers):04}"


def running(command):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline() == command.split():
                found.append(process)
    return found


_HARNESS = """
import sys
from redhand.model import Limits
from redhand.sandbox.choice import load_backend
from redhand.sandbox.contract import Needs
from redhand.sandbox.folders import scratch_folder

name, run_id, script = sys.argv[1:]
backend = load_backend(name)
environment = backend.prepare(Needs(), lambda line: None)
with scratch_folder() as folder, backend.open(environment, folder, Limits(), run_id=run_id) as box:
    print(folder, flush=True)
    box.exec(["sh", "-c", script])
"""


@contextmanager
def other_harness(name, script, run_id="test"):
    """A process of its own that runs `script` in a sandbox. Gives it and its workspace."""
    argv = [sys.executable, "-c", _HARNESS, name, run_id, script]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment(), text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
