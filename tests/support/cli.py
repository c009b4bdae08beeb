"""The `redhand` command as a user runs it: its own process, with a cleared environment."""

import os
import subprocess
import sys
import time
from pathlib import Path

from redhand.store import StoredRun

COMMAND = (sys.executable, "-m", "redhand")
# What it takes to find programs, Docker and a package index.
_KEPT = ("PATH", "HOME", "TMPDIR", "XDG_", "DOCKER_", "PIP_", "SSL_", "REQUESTS_", "REDHAND_BASE")


def environment(**variables):
    kept = {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}
    return {**kept, "LANG": "C.UTF-8", **{name: str(value) for name, value in variables.items()}}


def start(*arguments, cwd=None, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    options.setdefault("stdin", subprocess.DEVNULL)
    argv = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(argv, cwd=cwd, env=environment(**env or {}), text=True, **options)


def finish(process, status=0):
    try:
        stdout, stderr = process.communicate(timeout=500)
    finally:
        process.kill()
    assert process.returncode == status, stderr
    assert "Traceback" not in (stderr or ""), stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def redhand(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def refusal(*arguments, **options):
    """The one line with which a wrong use is turned down."""
    result = redhand(*arguments, status=2, **options)
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    return line


def attempts(folder):
    return list(StoredRun(Path(folder)).attempts())


def eventually(condition, process=None, deadline_s=240):
    """Wait until `condition()` is true, and return it. `process` must live that long."""
    deadline = time.monotonic() + deadline_s
    while not (result := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
