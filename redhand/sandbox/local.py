"""The back end with no isolation: commands run as the user, in a temporary folder."""

import os
import secrets
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast

import redhand
from redhand.model import Limits
from redhand.sandbox import host
from redhand.sandbox.channel import PYTHON_ARGUMENTS, Channel
from redhand.sandbox.contract import Environment, Needs, Sandbox
from redhand.sandbox.folders import scratch_folder, sweep_scratch
from redhand.sandbox.process import ProcessLink
from redhand.sandbox.supervised import Layout, supervised
from redhand.sandbox.toolkit import host_python, overlay_python

_SUPERVISOR = f"""import sys
sys.path[:] = [*filter(None, sys.path), {str(Path(redhand.__file__).parents[1])!a}]
from redhand.sandbox.preloading import main
sys.path.pop()
"""


class LocalBackend:
    name = "local"
    lacks: tuple[str, ...] = (
        "file isolation",
        "network isolation",
        "memory limit",
        "process limit",
        "CPU limit",
    )

    def __init__(self) -> None:
        self._idle: list[Channel] = []  # Supervisors are used again, as they hold pytest ready.
        weakref.finalize(self, _close_all, self._idle)

    def check(self) -> str:
        return host.describe_host()

    def prepare(self, needs: Needs, progress: Callable[[str], None]) -> Environment:
        host.refuse_images(needs, self.name)
        for program in sorted(set(needs.programs) - host.FROM_TOOLKIT):
            host.find_program(program)
        clis = host.host_clis(needs, progress).values()
        inherited = filter(os.path.isabs, os.get_exec_path())
        details = {"python": str(host_python()), "path": host.join_paths(*clis, *inherited)}
        return Environment(f"local: {host.describe_host()}", details)

    @contextmanager
    def open(
        self, environment: Environment, workspace: Path, limits: Limits, *, run_id: str
    ) -> Iterator[Sandbox]:
        with scratch_folder() as private:
            home, temporary = private / "home", private / "tmp"
            home.mkdir()
            temporary.mkdir()
            python = Path(environment.details["python"])
            overlay_python(python, private / "python")
            layout = Layout(
                workdir=str(workspace),
                home=str(home),
                path=host.join_paths(private / "python" / "bin", environment.details["path"]),
                host_folders=(workspace, private),
                watch=None,
                env={"TMPDIR": str(temporary)},
                supervisor=_SUPERVISOR,
            )
            start = partial(_LocalLink, python, layout.home)
            with supervised(start, layout, limits, self._idle) as sandbox:
                cast(_LocalLink, sandbox.connect().link).home = layout.home
                yield sandbox

    def sweep(self) -> int:
        return sweep_scratch()


class _LocalLink(ProcessLink):
    """Commands can kill this supervisor, so its death is never evidence of an outside fault."""

    def __init__(self, python: Path, home: str) -> None:
        self.home = home  # Of the sandbox that it now serves.
        self._own_home = f"/nonexistent/{secrets.token_hex(8)}"  # A fork without exec shows this.
        env = {"LANG": "C.UTF-8", "HOME": self._own_home}
        super().__init__([python / "bin" / "python3", "-c", PYTHON_ARGUMENTS[-1]], env)

    def close(self, *, idle: bool) -> None:
        super().close(idle=idle)
        if not idle:
            _kill_strays(self.home, self._own_home)


def _close_all(channels: list[Channel]) -> None:
    for channel in channels:
        channel.close(idle=True)


def _kill_strays(*homes: str) -> None:
    """With no subreaper to gather them, a sandbox's processes are known by their HOME."""
    import psutil

    found = True
    while found:
        found = False
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError, SystemError):  # psutil raises the last on macOS.
                if process.environ().get("HOME") in homes:
                    process.kill()
                    found = True
