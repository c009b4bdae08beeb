"""The local back end's supervisor, which imports pytest once and forks for `python3 -m pytest`.

Importing pytest takes most of a short run. No test runs in the supervisor itself, so every fork
starts from the same state, and a command for which that state could matter gets a new interpreter.
So does the oracle, whose repeats should each have a new hash seed.

It runs in the toolkit's Python, so it may import nothing else of redhand's.
"""

from __future__ import annotations

import gc
import inspect
import os
import runpy
import signal
import site
import sys
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from redhand.sandbox import supervisor

if TYPE_CHECKING:
    from redhand.sandbox.supervisor import Command

_PYTEST = [b"python3", b"-m", b"pytest"]
# Any other variable might be one that Python, the C library or a module reads as it loads.
_READ_LATER = {b"HOME", b"LOGNAME", b"PATH", b"PWD", b"TMPDIR", b"USER"}
_READ_LATER |= {b"PYTEST_DISABLE_PLUGIN_AUTOLOAD", b"PYTHONDONTWRITEBYTECODE"}
_PACKAGES = "lib/python{}.{}/site-packages".format(*sys.version_info)


class _Forked(BaseException):
    """Takes a child out of the supervisor's loop, so that it ends as any Python program does."""


class _Preloading(supervisor.Supervisor):
    forks_pytest = False

    def run(self, number: int, command: Command) -> None:
        self.forks_pytest = bool(supervisor.attempt(_can_fork, command))
        super().run(number, command)

    def become(self, command: Command, pipes: tuple[int, ...]) -> None:
        if not self.forks_pytest:
            super().become(command, pipes)
        self.enter(command, pipes)
        raise _Forked(command)


class _Imports(set[str]):
    """Notes each module that is looked for, found or not."""

    def find_spec(self, name: str, *_: object) -> None:
        self.add(name)


def main(settings: dict[str, Any]) -> None:
    try:
        supervisor.main(settings, _Preloading)
        return
    except _Forked as forked:
        [command] = forked.args
    _start_afresh(command)
    runpy._run_module_as_main("pytest")  # type: ignore[attr-defined]  # What `-m` calls.


def _can_fork(command: Command) -> bool:
    env = command["env"]
    if sys.platform != "linux" or command["argv"][:3] != _PYTEST:
        return False
    if {name: env[name] for name in env.keys() - _READ_LATER} != {b"LANG": os.environb[b"LANG"]}:
        return False
    if os.listdir(f"{_prefix(command)}/{_PACKAGES}") != ["shared.pth"]:
        return False  # Something was installed.
    # A file in the workspace would be imported in place of a module of its name.
    return _preload().isdisjoint(name.partition(".")[0] for name in os.listdir(command["workdir"]))


@cache
def _preload() -> set[str]:
    """Import what pytest does before it reads a project's settings. Returns the modules' names."""
    imports = _Imports()
    sys.meta_path.insert(0, imports)
    for plugin in import_module("_pytest.config").default_plugins:
        import_module(f"_pytest.{plugin}")
    for name in ("pytest", "tomllib"):
        import_module(name)
    sys.meta_path.remove(imports)
    # The first traceback would otherwise look up every module's file and compile the tokenizer.
    inspect.getmodule(compile("", "", "exec"))
    inspect.getblock(["pass\n"])
    gc.freeze()
    return imports.union(sys.modules)


def _prefix(command: Command) -> str:
    """The sandbox's own virtual environment, whose `bin` comes first on its path."""
    return os.path.dirname(os.fsdecode(command["env"][b"PATH"]).partition(os.pathsep)[0])


def _start_afresh(command: Command) -> None:
    """Leave what `exec` and the start of the sandbox's own Python would have left."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.environb.clear()
    os.environb.update(command["env"])
    sys.dont_write_bytecode = bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))
    sys.orig_argv = list(map(os.fsdecode, command["argv"]))
    sys.argv = ["-m", *sys.orig_argv[3:]]
    sys.prefix = sys.exec_prefix = _prefix(command)
    site.PREFIXES[:] = [sys.prefix]
    sys.executable = f"{sys.prefix}/bin/python3"
    *library, toolkit = sys.path
    sys.path[:] = [os.getcwd(), *library, f"{sys.prefix}/{_PACKAGES}", toolkit]
    sys.modules["__main__"] = ModuleType("__main__")
    for name in [name for name in sys.modules if name.partition(".")[0] == "redhand"]:
        del sys.modules[name]
