"""A Harbor task has no workspace: its starting files are whatever its image holds."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from redhand.authoring.importing.harbor_config import instructions, table_of, text_of, variables
from redhand.model import File, MemoryTree
from redhand.sandbox.inside import WORKDIR

STARTING_FILES = "/opt/starting-files"

_STOCK_BASE = re.compile(r"FROM (ubuntu|debian|python|node)(:\S+)?")
_IDLE = ("WORKDIR ", "LABEL ", "CMD ", "EXPOSE ")
_ADAPTATION = """

# Added for redhand, which mounts the agent's files at {mount}.
USER root
WORKDIR /
RUN mkdir -p /opt {workdir} && mv {workdir} {kept} && chmod -R a+rX {kept}{link}
"""


@dataclass(frozen=True)
class Image:
    context: Mapping[str, File]  # What environment/ holds, but for the Dockerfile.
    dockerfile: str
    workdir: str

    def plain_files(self) -> dict[str, File] | None:
        """The starting files, where the image is no more than a stock base with files copied in."""
        base, *steps = instructions(self.dockerfile) or [""]
        if not _STOCK_BASE.fullmatch(base) or ".dockerignore" in self.context:
            return None
        files: dict[str, File] = {}
        current = "/"
        for step in steps:
            current = _workdir_after(current, step)
            copied = {} if step.startswith(_IDLE) else self._copied(step, current)
            if copied is None:
                return None
            files.update(copied)
        # Only a built image can keep a path that the files themselves rely on.
        names_workdir = path_pattern(self.workdir).search
        return (
            None if any(names_workdir(f.data.decode("latin-1")) for f in files.values()) else files
        )

    def adapted(self) -> str:
        """The old working directory becomes a link to the workspace, so its paths still work."""
        workdir = shlex.quote(self.workdir)
        link = "" if self.workdir == WORKDIR else f" && ln -s {WORKDIR} {workdir}"
        added = _ADAPTATION.format(mount=WORKDIR, workdir=workdir, kept=STARTING_FILES, link=link)
        return self.dockerfile + added

    def _copied(self, step: str, current: str) -> dict[str, File] | None:
        """None unless `step` is a simple COPY into the working directory."""
        keyword, *words = step.split()
        if keyword != "COPY" or len(words) < 2 or re.search(r"""--|[*?$"'<\[]""", step):
            return None
        *sources, target = words
        place = posixpath.relpath(posixpath.join(current, target), self.workdir)
        into_folder = target.endswith(("/", ".")) or place == "."
        files: dict[str, File] = {}
        for source in map(posixpath.normpath, sources):
            prefix = "" if source == "." else f"{source}/"
            if source in self.context:
                found = {posixpath.basename(source) if into_folder else ".": self.context[source]}
            else:
                inside = (path for path in self.context if path.startswith(prefix))
                found = {path.removeprefix(prefix): self.context[path] for path in inside}
            if place.startswith("..") or (prefix and not found):
                return None
            files |= {posixpath.normpath(f"{place}/{path}"): file for path, file in found.items()}
        return files


def read_image(config: Mapping[str, Any], files: MemoryTree) -> Image:
    environment = table_of(config, "environment")
    context = {
        path.removeprefix("environment/"): file
        for path, file in files.files.items()
        if path.startswith("environment/") and path != "environment/Dockerfile"
    }
    dockerfile = text_of(files, "environment/Dockerfile").rstrip("\n")
    prebuilt = not dockerfile and environment.get("docker_image")
    if prebuilt:
        dockerfile = f"FROM {environment['docker_image']}"
    if environment.get("workdir"):
        dockerfile += f"\nWORKDIR {environment['workdir']}"
    if prebuilt and context:
        dockerfile += "\nCOPY . ."
    for name, value in variables(config, "environment").items():
        dockerfile += f"\nENV {name}={json.dumps(value, ensure_ascii=False)}"
    workdir = "/"
    for step in instructions(dockerfile):
        workdir = _workdir_after(workdir, step)
    return Image(context, dockerfile, workdir)


def path_pattern(path: str) -> re.Pattern[str]:
    """Finds `path` where it begins an absolute path."""
    return re.compile(rf"(?<![\w./}})~-]){re.escape(path)}(?![\w-]|\.\w)")


def _workdir_after(current: str, step: str) -> str:
    if step.startswith("FROM "):
        return "/"
    if step.startswith("WORKDIR "):
        return posixpath.normpath(
            posixpath.join(current, step.removeprefix("WORKDIR ").strip("\"'"))
        )
    return current
