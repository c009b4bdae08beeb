"""What the back ends without images share: they run the host's own programs."""

import os
import platform
import shutil
from collections.abc import Callable
from pathlib import Path

from redhand.errors import RedhandError
from redhand.sandbox.contract import Needs
from redhand.sandbox.wheels import fetch_cli

FROM_TOOLKIT = frozenset({"python", "python3", "pytest"})


def describe_host() -> str:
    return f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"


def refuse_images(needs: Needs, backend: str) -> None:
    if needs.image or needs.dockerfile or needs.setup:
        asked = "an image" if needs.image else "a Dockerfile" if needs.dockerfile else "a set-up"
        raise RedhandError(
            f"the {backend} sandbox cannot use {asked}", "Use `--sandbox docker` for this."
        )


def find_program(name: str) -> Path:
    if (found := shutil.which(name)) is None:
        raise RedhandError(
            f"a task needs {name}, which is not on PATH", "Install it, or use `--sandbox docker`."
        )
    return Path(found).absolute()


def host_clis(needs: Needs, progress: Callable[[str], None]) -> dict[Path, Path]:
    """Each CLI's folder, with the one in it that belongs on PATH."""
    folders = {build: fetch_cli(build, None, progress) for build in needs.clis}
    return {folder: (folder / build.executable).parent for build, folder in folders.items()}


def join_paths(*folders: str | Path) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, folders)))
