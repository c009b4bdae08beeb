"""A Harbor task folder, as a task that is graded by its reward file."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from redhand.authoring.importing import harbor_config
from redhand.authoring.importing.harbor_config import table_of, text_of
from redhand.authoring.importing.harbor_image import STARTING_FILES, Image, path_pattern, read_image
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.writing import check_unused, under, write_task
from redhand.errors import RedhandError
from redhand.grading.sandbox import describe_limit, output_of
from redhand.model import EditedTree, Edits, File, Limits, MemoryTree, Tree
from redhand.sandbox.contract import Needs
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import read_folder, write_tree
from redhand.taskfile.folder import list_files
from redhand.taskfile.reading import read_text, read_toml

_HOME = ".harbor"
_RUN = f"python3 -I {_HOME}/run.py"
_CANARY = re.compile(r"\A(\s*(<!--.*canary.*-->|#.*canary.*)(\n|\Z))+", re.IGNORECASE)
_CTRF = re.compile(r" +--ctrf[ =]\S+")  # The option of a plug-in whose report nobody reads here.
_LIMITS = Limits(timeout_s=600)


def import_harbor(source: Path, sandboxes: TaskSandboxes, folder: Path) -> list[str]:
    check_unused(folder)
    list_files(source)  # Refuses links that lead out.
    config, files = read_toml(source / "task.toml"), read_folder(source)
    image = read_image(config, files)
    _refuse_obstacles(config, files, image)
    prompt = _CANARY.sub("", read_text(source / "instruction.md")).strip()
    if not prompt:
        raise RedhandError("instruction.md is empty", "Write what the agent is to do.")
    notes = ["forgeable: graded only by the reward file that tests/test.sh writes"]
    if harbor_config.wants_network(config):
        notes.append("network_mode is public, but redhand's sandbox has no network")
    environment: dict[str, File] = {}
    if (plain := image.plain_files()) is None:
        environment = {**image.context, "Dockerfile": File(image.adapted().encode())}
    else:
        notes.append("its image is a stock base, so redhand's own image stands in for it")
        prompt = path_pattern(image.workdir).sub(".", prompt)
    with scratch_folder() as context:
        write_tree(MemoryTree(environment), context)
        needs = Needs(
            programs=("pytest",), dockerfile=context / "Dockerfile" if environment else None
        )
        workspace = _starting_files(needs, sandboxes) if plain is None else plain
        workspace = workspace or {".gitkeep": File(b"")}
        scripts = _scripts(config, files, "solution", image)
        solution = _solve(MemoryTree(workspace), scripts, needs, sandboxes)
    if not solution:
        notes.append("solution/solve.sh is missing or changes no file, so it will not validate")
    keys = {
        "title": str(table_of(config, "task").get("description") or source.name),
        "runner": "command",
        "sources": ["**"],
        "oracle_command": f"{_RUN} tests/test.sh",
        "reward_file": f"{_HOME}/logs/verifier/reward.txt",
        "dockerfile": environment and "environment/Dockerfile",
        "delete": [path for path, file in solution.items() if file is None],
        "limits": harbor_config.limits(config),
    }
    content = {
        "prompt.md": f"{prompt}\n",
        **under("workspace", workspace),
        **under("environment", environment),
        **under("oracle", _scripts(config, files, "tests", image)),
        **under("solution", solution),
    }
    write_task(folder, keys, content)
    return notes


def _refuse_obstacles(config: Mapping[str, Any], files: Tree, image: Image) -> None:
    found = harbor_config.obstacles(config, files, image.workdir)
    if not found and files.get("tests/test.sh") is None:
        raise RedhandError("tests/test.sh is missing", "Harbor needs it too.")
    if image.workdir == "/" or "$" in image.workdir:
        found.append("WORKDIR (only a plainly named working directory becomes the workspace)")
    if found:
        raise RedhandError(
            f"cannot carry over: {'; '.join(found)}",
            "Take these out of a copy of the task; docs/tasks.md says what is imported.",
        )


def _scripts(config: Mapping[str, Any], files: MemoryTree, part: str, image: Image) -> Edits:
    """Harbor's tests/ or solution/, with what it takes to run them from the workspace."""
    scripts = {}
    for path, file in files.files.items():
        if path.startswith(f"{part}/") and path != "tests/Dockerfile":
            data = (
                _CTRF.sub("", text_of(files, path)).encode() if path.endswith(".sh") else file.data
            )
            scripts[f"{_HOME}/{path}"] = File(data, file.mode)
    # The working directory moves first, because the others move to somewhere inside it.
    moves = {image.workdir: ".", f"/{part}": f"{_HOME}/{part}", "/logs": f"{_HOME}/logs"}
    settings = {
        "moves": {path_pattern(old).pattern: new for old, new in moves.items()},
        "env": harbor_config.variables(config, "verifier" if part == "tests" else part),
    }
    runner = package_files("redhand.authoring.importing").joinpath("harbor_script.py")
    return {
        **scripts,
        f"{_HOME}/settings.json": File(json.dumps(settings, indent=2).encode()),
        f"{_HOME}/run.py": File(runner.read_bytes()),
    }


def _starting_files(needs: Needs, sandboxes: TaskSandboxes) -> Mapping[str, File]:
    sandboxes.prefer_docker()
    return _after(
        f"cp -R {STARTING_FILES}/. .", "copying its files", MemoryTree({}), needs, sandboxes
    )


def _solve(workspace: MemoryTree, scripts: Edits, needs: Needs, sandboxes: TaskSandboxes) -> Edits:
    """The reference is a script, so it is run once and its changes are kept."""
    if f"{_HOME}/solution/solve.sh" not in scripts:
        return {}
    tree = EditedTree(workspace, scripts)
    after = _after(f"{_RUN} solution/solve.sh", "solution/solve.sh", tree, needs, sandboxes)
    paths = sorted(path for path in {*workspace.files, *after} if not path.startswith(f"{_HOME}/"))
    return {path: after.get(path) for path in paths if after.get(path) != workspace.get(path)}


def _after(
    command: str, what: str, tree: Tree, needs: Needs, sandboxes: TaskSandboxes
) -> Mapping[str, File]:
    with sandboxes.sandbox(needs, tree, _LIMITS) as (sandbox, folder):
        result = sandbox.exec(["sh", "-c", command], timeout=_LIMITS.timeout_s)
        sandbox.stop_processes()
        if not result.ok:
            ending = describe_limit(result) or f"exited with status {result.exit_code}"
            raise RedhandError(
                f"{what} {ending}: {output_of(result).strip()[-300:]}",
                "It has no network, is not root and can write only in the working directory.",
            )
        return read_folder(folder).files
