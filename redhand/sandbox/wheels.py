"""Agent CLIs, taken from their makers' wheels through the user's own package index."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from redhand.errors import RedhandError
from redhand.sandbox.contract import CliBuild
from redhand.sandbox.folders import cached
from redhand.text import decode, one_line

_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}  # Docker's names, and those of wheels.


def _linux_platforms(machine: str) -> list[str]:
    """Wheel tags, the best first. Makers give the musl tag to static builds, which run anywhere."""
    systems = [f"manylinux_2_{minor}" for minor in range(36, 16, -1)]
    return [f"{tag}_{machine}" for tag in (*systems, "manylinux2014", "musllinux_1_1")]


def fetch_cli(build: CliBuild, architecture: str | None, progress: Callable[[str], None]) -> Path:
    """The cached `build.folder`, for a Linux of this architecture or, given None, for the host."""
    system = "linux" if architecture else sys.platform
    machine = architecture or platform.machine()
    machine = _MACHINES.get(machine, machine)
    platforms = _linux_platforms(machine) if system == "linux" else []
    target = f"{system}_{machine}"
    name = f"{build.distribution}-{build.version}-{target}"
    folder = cached("clis", name, partial(_install, build, platforms, progress)) / build.folder
    if not (folder / build.executable).is_file():
        raise RedhandError(
            f"{build.distribution} {build.version} holds no {build.folder}/{build.executable}",
            f"Its maker may publish no build for {target}.",
        )
    return folder


def _install(
    build: CliBuild, platforms: Sequence[str], progress: Callable[[str], None], folder: Path
) -> None:
    requirement = f"{build.distribution}=={build.version}"
    progress(f"Downloading {requirement} (first use only)")
    options = ["--quiet", "--no-input", "--no-deps", "--no-compile", "--only-binary=:all:"]
    options += [f"--platform={tag}" for tag in platforms]
    done = subprocess.run(
        [sys.executable, "-Pm", "pip", "install", *options, "--target", folder, requirement],
        env={**os.environ, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_USER": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode:
        shutil.rmtree(folder)
        reason = one_line(decode(done.stderr).strip().rpartition("\n")[2])
        raise RedhandError(
            f"cannot download {requirement}: {reason}",
            "Check the network and pip's index settings.",
        )
    for path in (folder / build.folder).rglob("*"):  # Wheels do not always keep the mode.
        if path.is_file() and not path.suffix:
            path.chmod(0o755)
