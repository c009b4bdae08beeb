"""Read a Harbor or Terminal-Bench 1 folder into one form, and refuse what no sandbox can give."""

import json
import math
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from redhand.authoring.importing.drafts import Refused, below, text_of
from redhand.errors import RedhandError
from redhand.model import File, MemoryTree
from redhand.shadow import read_folder
from redhand.taskfile.folder import list_files
from redhand.taskfile.reading import read_text, read_toml

STARTS_SERVICE = "starts a service with its container"

_CANARY = re.compile(r"\A(\s*(<!--.*canary.*-->|#.*canary.*)(\n|\Z))+", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*))?\}")
_IDLE = re.compile(
    r"(/\S*/)?((ba)?sh( -\w+)? ?)?(exec )?(sleep \w+|tail -f /dev/null|\$@|/?(\w+/)*(ba)?sh)?"
)
_IMPOSSIBLE = {
    "steps": "has several steps",
    "environment.mcp_servers": "needs MCP servers",
    "environment.skills_dir": "gives the agent skills",
    "environment.gpus": "needs a GPU or TPU",
    "environment.tpu": "needs a GPU or TPU",
    "environment.healthcheck": STARTS_SERVICE,
    "verifier.collect": "collects state from the running container",
}
_COMPOSE = ("docker-compose.yaml", "docker-compose.yml", "compose.yaml", "compose.yml")
_TASK_FILES = ("task.yaml", "run-tests.sh", "solution.sh", "solution.yaml", "tests", *_COMPOSE)
_MEMORY_MB = 4096  # Terminal-Bench 1 sets no limit.


@dataclass
class Source:
    title: str
    prompt: str
    tests: dict[str, File]
    test_script: str  # Its path among `tests`.
    solution: dict[str, File]  # With solve.sh, unless it is empty.
    limits: dict[str, Any]
    dockerfile: str = ""  # With the settings of task.toml and of Compose as further steps.
    context: dict[str, File] = field(default_factory=dict)
    private: tuple[str, ...] = ()  # Parts of the context that `COPY . .` must not give away.
    verifier_dockerfile: str = ""
    variables: dict[str, dict[str, str]] = field(default_factory=dict)  # For tests and solution.
    artifacts: list[str] = field(default_factory=list)
    writes_reward: bool = True  # Or else pytest's summary decides.
    runs_cmd: bool = False  # Whether the Dockerfile's CMD starts with the container.
    notes: list[str] = field(default_factory=list)


def is_task(folder: Path) -> bool:
    has_steps = (folder / "steps").is_dir() and (folder / "task.toml").exists()
    return has_steps or (folder / "instruction.md").exists() or (folder / "task.yaml").exists()


def is_idle(command: object) -> bool:
    """Whether a container's command only keeps it alive."""
    words = command if isinstance(command, list) else [command]
    return bool(_IDLE.fullmatch(re.sub("[\"']", "", " ".join(map(str, words)).strip())))


def read_source(folder: Path) -> Source:
    list_files(folder)  # Refuses links that lead out.
    files = read_folder(folder)
    is_harbor = files.get("task.toml") or not files.get("task.yaml")
    source = (_read_harbor if is_harbor else _read_terminal_bench)(folder, files)
    source.prompt = _CANARY.sub("", source.prompt).strip()
    if not source.prompt:
        name = "instruction.md" if is_harbor else "the instruction in task.yaml"
        raise RedhandError(f"{name} is empty", "Write what the agent is to do.")
    if source.test_script not in source.tests:
        raise RedhandError(f"tests/{source.test_script} is missing", "Harbor needs it too.")
    if not source.dockerfile.strip():
        raise RedhandError("there is no Dockerfile and no image", "Add one of them.")
    return source


def _read_harbor(folder: Path, files: MemoryTree) -> Source:
    config = read_toml(folder / "task.toml")
    agent, verifier, environment = (_table(config, n) for n in ("agent", "verifier", "environment"))
    if environment.get("os", "linux") != "linux":
        raise Refused("does not run on Linux", "environment.os")
    service = _service(files, "environment/")
    _service(files, "tests/")
    for key, reason in _IMPOSSIBLE.items():
        table, _, name = key.rpartition(".")
        if (_table(config, table) if table else config).get(name):
            raise Refused(reason, key)
    if files.get("trajectory.json"):
        raise Refused("gives the agent a history", "trajectory.json")
    tests = below(files, "tests")
    tests.pop("Dockerfile", None)
    artifacts = config.get("artifacts")
    source = Source(
        title=str(_table(config, "task").get("description") or folder.name),
        prompt=read_text(folder / "instruction.md"),
        tests=tests,
        test_script="test.sh",
        solution=below(files, "solution") if files.get("solution/solve.sh") else {},
        limits={
            "timeout_s": agent.get("timeout_sec"),
            "test_timeout_s": verifier.get("timeout_sec", 600),
            "cpus": environment.get("cpus"),
            "memory_mb": environment.get("memory_mb") or _size(environment, "memory"),
            "workspace_mb": environment.get("storage_mb") or _size(environment, "storage"),
        },
        verifier_dockerfile=text_of(files, "tests/Dockerfile"),
        variables={
            "tests": _variables(verifier.get("env"), "verifier.env"),
            "solution": _variables(_table(config, "solution").get("env"), None),
        },
        artifacts=[
            posixpath.normpath(str(item.get("source") if isinstance(item, dict) else item))
            for item in (artifacts if isinstance(artifacts, list) else ())
        ],
    )
    image = environment.get("docker_image")
    _add_image(source, files, "environment", service, image)
    if environment.get("workdir"):
        source.dockerfile += f"\nWORKDIR {environment['workdir']}"
    if image and not files.get("environment/Dockerfile") and source.context and not service:
        source.dockerfile += "\nCOPY . ."
    source.dockerfile += _env_steps(_variables(environment.get("env"), "environment.env"))
    if agent.get("user") or verifier.get("user"):
        source.notes.append("`user` is left out: redhand's sandbox has one user, who is not root")
    return source


def _read_terminal_bench(folder: Path, files: MemoryTree) -> Source:
    config = _read_yaml(files, "task.yaml", dict)
    service = _service(files, "")
    if (parser := config.get("parser_name", "pytest")) != "pytest":
        raise Refused("is graded by a parser other than pytest's", f"parser_name: {parser}")
    solve = text_of(files, "solution.sh")
    if not solve and files.get("solution.yaml"):
        keys = _read_yaml(files, "solution.yaml", list)
        solve = "".join(f"{key.get('command', '')}\n" for key in keys if isinstance(key, dict))
    prompt = config.get("instruction")
    for old in config.get("descriptions") or ():  # The earliest tasks have several.
        prompt = prompt or (isinstance(old, dict) and old.get("description"))
    run = text_of(files, "run-tests.sh") or "pytest $TEST_DIR/test_outputs.py -rA\n"
    source = Source(
        title=folder.name,
        prompt=str(prompt or ""),
        tests={**below(files, "tests"), "run-tests.sh": File(run.encode())},
        test_script="run-tests.sh",
        solution={"solve.sh": File(solve.encode())} if solve else {},
        limits={
            "timeout_s": config.get("max_agent_timeout_sec"),
            "test_timeout_s": config.get("max_test_timeout_sec"),
            "memory_mb": _MEMORY_MB,
        },
        private=_TASK_FILES,
        writes_reward=False,
        runs_cmd="command" not in service,
    )
    _add_image(source, files, ".", service, None)
    return source


def _service(files: MemoryTree, prefix: str) -> Mapping[str, Any]:
    """The one service of a Compose file, if there is such a file."""
    path = next((prefix + name for name in _COMPOSE if files.get(prefix + name)), None)
    services = _table(_read_yaml(files, path, dict), "services") if path else {}
    # Harbor always adds `main`, which the file need not name.
    if len(names := {*services, *(["main"] if prefix else [])}) > 1:
        raise Refused("uses several containers", f"{path}: {', '.join(sorted(map(str, names)))}")
    service = _table(services, next(iter(services))) if services else {}
    for key in ("entrypoint", "command"):
        if not is_idle(service.get(key) or ""):
            raise Refused(STARTS_SERVICE, f"{path}: {key}")
    for key in ("privileged", "cap_add", "devices"):
        if service.get(key):
            raise Refused("needs a privileged container", f"{path}: {key}")
    return service


def _add_image(
    source: Source, files: MemoryTree, home: str, service: Mapping[str, Any], image: object
) -> None:
    build = service.get("build") or {}
    build = build if isinstance(build, dict) else {"context": build}
    place = _VARIABLE.sub(".", str(build.get("context", ".")))
    context = posixpath.normpath(posixpath.join(home, place))
    name = posixpath.normpath(posixpath.join(context, str(build.get("dockerfile", "Dockerfile"))))
    source.context = {p: f for p, f in below(files, context).items() if p != "Dockerfile"}
    image = image or (not build and service.get("image"))
    source.dockerfile = text_of(files, name) or (f"FROM {image}" if image else "")
    if not source.dockerfile:
        return
    for volume in service.get("volumes") or ():
        host, _, target = str(volume).partition(":")
        if host.startswith(".") and context == home:
            source.dockerfile += f"\nCOPY {shlex.join([host, target.partition(':')[0]])}"
    if service.get("working_dir"):
        source.dockerfile += f"\nWORKDIR {service['working_dir']}"
    given = service.get("environment") or {}
    if isinstance(given, list):
        given = dict(str(line).partition("=")[::2] for line in given)
    own = {k: v for k, v in _table({"env": given}, "env").items() if "${T_BENCH" not in str(v)}
    source.dockerfile += _env_steps(_variables(own, "Compose's environment"))


def _env_steps(variables: Mapping[str, str]) -> str:
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in variables.items()}
    return "".join(f"\nENV {name}={value}" for name, value in quoted.items())


def _variables(table: object, needed_by: str | None) -> dict[str, str]:
    """`${NAME}` would read the user's own environment, so only its default is taken."""

    def default(found: re.Match[str]) -> str:
        if found[2] is None and needed_by:
            raise Refused("needs a variable from the host", f"{needed_by}: {found[1]}")
        return found[2] or ""

    given = _table({"env": table or {}}, "env")
    return {str(name): _VARIABLE.sub(default, str(value)) for name, value in given.items()}


def _table(config: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    table = config.get(name) or {}
    if not isinstance(table, dict):
        raise RedhandError(f"{name} is not a table", "Give it keys and values.")
    return table


def _read_yaml(files: MemoryTree, path: str, kind: type) -> Any:
    try:
        value = yaml.safe_load(text_of(files, path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise RedhandError(f"{path} is not valid YAML: {cause}", "Correct that line.") from error
    if not isinstance(value, kind):
        raise RedhandError(f"{path} holds no {'list' if kind is list else 'keys'}", "Fill it in.")
    return value


def _size(table: Mapping[str, Any], key: str) -> int | None:
    if key not in table:
        return None
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG])I?B?", str(table[key]).upper())):
        raise RedhandError(f"task.toml: {key} is {table[key]!r}", 'Write a size such as "2G".')
    return math.ceil(float(size[1]) * 1024.0 ** ("KMG".index(size[2]) - 1))
