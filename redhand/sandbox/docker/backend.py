"""Each sandbox is a container with no network, no capabilities and a read-only root."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from redhand.errors import RedhandError, SandboxFault, SandboxUnavailable
from redhand.model import Limits
from redhand.sandbox import inside
from redhand.sandbox.contract import Environment, Needs, Sandbox
from redhand.sandbox.docker.container import Container, sweep_containers
from redhand.sandbox.docker.engine import Engine, connect, engine_errors
from redhand.sandbox.docker.images import Images
from redhand.sandbox.folders import cached, scratch_folder, scratch_root, sweep_scratch
from redhand.sandbox.supervised import Layout, supervised
from redhand.sandbox.wheels import fetch_cli
from redhand.text import decode, one_line

# Docker Desktop shows the mounted workspace as root's, which git would refuse.
_GIT_TRUST = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "safe.directory",
    "GIT_CONFIG_VALUE_0": inside.WORKDIR,
}
_FIND_PYTEST = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))"
_LIST_INSTALLED = """
import glob, os, sys, sysconfig
for folder in filter(os.path.isdir, set(sys.path) - {sysconfig.get_path("stdlib")}):
    print(*os.listdir(folder))
    for names in glob.glob(folder + "/*-info/top_level.txt"):
        print(open(names).read())
"""
_EMPTY_SETUP = ": use the workspace in place of the copy in the image"
_TRIAL_TIMEOUT_S = 120


class _Lacking(Exception):
    def __init__(self, program: str) -> None:
        self.program = program


class DockerBackend:
    name = "docker"
    lacks: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._tried: set[tuple[object, ...]] = set()
        self._installed: dict[str, set[str]] = {}  # By image: what its Python can import.

    @cached_property
    def _engine(self) -> Engine:
        return connect()

    def check(self) -> str:
        with engine_errors("answer"):
            self._engine.api.ping()
        name = "Podman" if self._engine.podman else "Docker"
        return f"{name} {self._engine.version} on {self._engine.architecture}"

    def prepare(self, needs: Needs, progress: Callable[[str], None]) -> Environment:
        try:
            equip = needs.dockerfile is not None and self._lacks_python(needs, progress)
            environment = self._prepare(needs, progress, equip=equip)
            if not needs.setup and self._may_hold_project(environment, needs.setup_folder):
                # Tests would import that copy. What follows every set-up removes it.
                return self._prepare(replace(needs, setup=_EMPTY_SETUP), progress, equip=equip)
            return environment
        except _Lacking as lacking:
            raise RedhandError(
                f"{_image_name(needs)} has no {lacking.program}",
                "Add it to the image, or use another.",
            ) from None

    def open(
        self, environment: Environment, workspace: Path, limits: Limits, *, run_id: str
    ) -> AbstractContextManager[Sandbox]:
        engine = self._engine
        env, mounts = (json.loads(environment.details[key]) for key in ("env", "mounts"))
        if os.getuid() == 0:
            owner = "{}:{}".format(*engine.user)
            subprocess.run(["chown", "-hR", owner, workspace], check=False)
        layout = Layout(
            workdir=inside.WORKDIR,
            home=inside.HOME,
            path=env["PATH"],
            host_folders=(workspace,),
            watch="cgroup",
            env={**_GIT_TRUST, **env},
        )
        return supervised(
            lambda: Container(engine, environment.id, workspace, mounts, limits, run_id),
            layout,
            limits,
        )

    def sweep(self) -> int:
        return sweep_containers(self._engine) + sweep_scratch()

    def _lacks_python(self, needs: Needs, progress: Callable[[str], None]) -> bool:
        """Asked before the set-up runs, which may need Python too."""
        pytest = ("pytest",) if "pytest" in needs.programs else ()
        try:
            self._prepare(
                Needs(programs=pytest, dockerfile=needs.dockerfile), progress, equip=False
            )
        except _Lacking as lacking:
            return lacking.program != "sh"
        return False

    def _may_hold_project(self, environment: Environment, workspace: Path | None) -> bool:
        if workspace is None:
            return False
        places = ("*.py", "*/__init__.py", "src/*.py", "src/*/__init__.py")
        files = (file for place in places for file in workspace.glob(place))
        names = {file.parent.name if file.stem == "__init__" else file.stem for file in files}
        if names and environment.id not in self._installed:
            with (
                scratch_folder() as empty,
                self.open(environment, empty, Limits(), run_id="prepare") as sandbox,
            ):
                argv = ["python3", "-c", _LIST_INSTALLED]
                listed = decode(sandbox.exec(argv, timeout=_TRIAL_TIMEOUT_S).stdout).split()
            self._installed[environment.id] = {name.removesuffix(".py") for name in listed}
        return bool(names and names & self._installed[environment.id])

    def _prepare(
        self, needs: Needs, progress: Callable[[str], None], *, equip: bool
    ) -> Environment:
        try:
            with engine_errors("prepare an image"):
                image_id = Images(self._engine, progress).provide(needs, equip=equip)
                image = self._engine.api.inspect_image(image_id)
        except OSError as error:
            raise RedhandError(
                f"cannot gather the files to build {_image_name(needs)}: {error}",
                "Check that they can be read, and that the disk has room.",
            ) from error
        env = dict(row.partition("=")[::2] for row in image["Config"].get("Env") or ())
        mounts, folders = {}, []
        for build in needs.clis:
            target = PurePosixPath(inside.CLI_ROOT, build.distribution)
            mounts[str(target)] = str(fetch_cli(build, image["Architecture"], progress))
            folders.append(str((target / build.executable).parent))
        env["PATH"] = ":".join([*folders, env.get("PATH", inside.SYSTEM_PATH)])
        environment = Environment(
            image["Id"], {"env": json.dumps(env), "mounts": json.dumps(mounts)}
        )
        if (trial := (environment.id, needs.programs, needs.clis)) not in self._tried:
            self._try_out(environment, needs)
            self._tried.add(trial)
        if not needs.setup:
            return environment
        name = environment.id.rpartition(":")[2][:16]
        folder = cached("generated", name, lambda draft: self._copy_generated(environment, draft))
        return replace(environment, generated_folder=folder)

    def _copy_generated(self, environment: Environment, target: Path) -> None:
        with scratch_folder() as workspace:
            with self.open(environment, workspace, Limits(), run_id="prepare") as sandbox:
                argv = ["cp", "-RP", f"{inside.GENERATED}/.", "."]
                result = sandbox.exec(argv, timeout=_TRIAL_TIMEOUT_S)
            if not result.ok:
                why = one_line(decode(result.stderr).strip()) or result.ending
                raise RedhandError(
                    f"cannot keep what the set-up wrote in the workspace: {why}",
                    "End the command by removing what the tests do not need.",
                )
            shutil.copytree(workspace, target, symlinks=True, dirs_exist_ok=True)

    def _try_out(self, environment: Environment, needs: Needs) -> None:
        """Find out before anything is spent whether attempts could work in this image."""
        with scratch_folder() as workspace:
            try:
                with self.open(environment, workspace, Limits(), run_id="prepare") as sandbox:
                    _require_programs(sandbox, needs)
                    sandbox.exec(["sh", "-c", ": >written"], timeout=_TRIAL_TIMEOUT_S)
            except SandboxUnavailable:
                raise
            except SandboxFault as fault:
                raise _explain_failed_start(fault) from fault
            if not (workspace / "written").exists():
                raise _not_shared()


def _image_name(needs: Needs) -> str:
    return str(needs.dockerfile or needs.image or "redhand's image")


def _require_recent_python(sandbox: Sandbox, needs: Needs) -> None:
    """Grading needs 3.9, and the pytest that redhand would add needs 3.10."""
    printed = sandbox.exec(["python3", "-V"], timeout=_TRIAL_TIMEOUT_S).stdout
    version = re.match(rb"Python 3\.(\d+)", printed)
    if version is None or (minor := int(version[1])) >= 10:
        return
    if minor < 9 or not sandbox.exec(["python3", "-c", _FIND_PYTEST], timeout=_TRIAL_TIMEOUT_S).ok:
        raise RedhandError(
            f"{_image_name(needs)} has Python 3.{minor}, which is too old",
            "Use Python 3.10 or later, or 3.9 with pytest installed in the image.",
        )


def _require_programs(sandbox: Sandbox, needs: Needs) -> None:
    if "pytest" in needs.programs:
        _require_recent_python(sandbox, needs)
    for program in ("sh", *needs.programs):
        lookup = ["sh", "-c", 'command -v "$0"', program]
        argv = ["python3", "-c", _FIND_PYTEST] if program == "pytest" else lookup
        if not sandbox.exec(argv, timeout=_TRIAL_TIMEOUT_S).ok:
            raise _Lacking(program)
    for build in needs.clis if needs.image or needs.dockerfile else ():
        program = PurePosixPath(build.executable).name
        result = sandbox.exec([program, "--version"], timeout=_TRIAL_TIMEOUT_S)
        if result.exit_code in (126, 127) or b"GLIBC" in result.stderr:
            reason = one_line(decode(result.stderr).strip())
            raise RedhandError(
                f"{program} does not run in {_image_name(needs)}: {reason}",
                "Use an image with glibc, such as one based on Debian or Ubuntu.",
            )


def _explain_failed_start(fault: SandboxFault) -> Exception:
    if "bind source path" in fault.cause or "ounts denied" in fault.cause:
        return _not_shared()
    if "python3" in fault.cause:
        return _Lacking("python3")
    return fault


def _not_shared() -> RedhandError:
    return RedhandError(
        f"the Docker engine cannot share {scratch_root()} and redhand's cache with containers",
        "Run redhand on the engine's machine, or set TMPDIR and XDG_CACHE_HOME to shared folders.",
    )
