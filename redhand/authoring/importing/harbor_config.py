"""What of a Harbor task's settings and scripts redhand can honour, and what it cannot."""

import math
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from redhand.errors import RedhandError
from redhand.model import Limits, Tree
from redhand.paths import matches
from redhand.text import decode

_DESCRIPTIVE = ("schema_version", "version", "source", "task", "metadata")
_HONOURED = {
    *("agent.timeout_sec", "verifier.timeout_sec", "verifier.environment_mode"),
    *("environment.docker_image", "environment.build_timeout_sec", "environment.workdir"),
    *("environment.cpus", "environment.memory_mb", "environment.memory"),
    *("environment.storage_mb", "environment.storage", "environment.allow_internet"),
}
_FILES = {
    "steps": "several steps",
    "trajectory.json": "a history given to the agent",
    "environment/docker-compose.y*ml": "several services",
    "tests/docker-compose.y*ml": "several services",
    "tests/test.bat": "a Windows verifier",
}
_DOWNLOADS = re.compile(
    r"^[^#\n]*?\b(apt(-get)? (update|install)|pip3? install|uvx|uv (add|sync)|npm (install|ci)"
    r"|git clone|(curl|wget)(?= [^\n]*https://))\b",
    re.MULTILINE,
)
_PYTEST_INSTALL = re.compile(r"RUN (uv )?pip3? install( +(--[\w-]+|pytest(-json-ctrf)?(==\S+)?))+")


def obstacles(config: Mapping[str, Any], files: Tree, workdir: str) -> list[str]:
    """Everything that cannot be carried over, each by its name in the Harbor task."""
    found = [
        f"{pattern.replace('*', 'a')} ({what})"
        for pattern, what in _FILES.items()
        if any(matches(path, [pattern]) for path in files.paths())
    ]
    found += [key for key, value in _settings(config) if value and not _fits(key, value, workdir)]
    for script in ("tests/test.sh", "solution/solve.sh"):
        if download := _DOWNLOADS.search(text_of(files, script)):
            found.append(f"{script} (`{download[1]}` needs the network)")
    for line in instructions(text_of(files, "tests/Dockerfile")):
        if line.startswith("RUN") and not _PYTEST_INSTALL.fullmatch(line):
            found.append(f"tests/Dockerfile (`{line[:60]}`: there is no separate verifier image)")
    return found


def limits(config: Mapping[str, Any]) -> dict[str, float]:
    settings = dict(_settings(config))
    found = {
        "timeout_s": settings.get("agent.timeout_sec"),
        "test_timeout_s": settings.get("verifier.timeout_sec", 600),
        "cpus": settings.get("environment.cpus"),
        "memory_mb": settings.get("environment.memory_mb") or _size(settings, "environment.memory"),
        "workspace_mb": settings.get("environment.storage_mb")
        or _size(settings, "environment.storage"),
    }
    return {key: value for key, value in found.items() if value and value != getattr(Limits, key)}


def variables(config: Mapping[str, Any], table: str) -> dict[str, str]:
    return {name: str(value) for name, value in table_of(config, table).get("env", {}).items()}


def wants_network(config: Mapping[str, Any]) -> bool:
    environment = table_of(config, "environment")
    mode = table_of(config, "agent").get("network_mode") or environment.get(
        "network_mode", "public"
    )
    return mode == "public" and environment.get("allow_internet") is not False


def table_of(config: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    table = config.get(name, {})
    if not isinstance(table, dict):
        raise RedhandError(f"task.toml: {name} is no table", f"Write it as [{name}].")
    return table


def text_of(files: Tree, path: str) -> str:
    file = files.get(path)
    return decode(file.data).removeprefix("\ufeff").replace("\r\n", "\n") if file else ""


def instructions(dockerfile: str) -> list[str]:
    """One to a string, with the keyword in capitals."""
    lines = [line.strip() for line in dockerfile.split("\n")]
    code = "\n".join(line for line in lines if line and not line.startswith("#"))
    words = (line.split() for line in code.replace("\\\n", " ").split("\n") if line)
    return [" ".join([keyword.upper(), *rest]) for keyword, *rest in words]


def _settings(config: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if key in _DESCRIPTIVE:
            continue
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in value.items())
        else:
            yield key, value


def _fits(key: str, value: Any, workdir: str) -> bool:
    if key.endswith(".network_mode"):
        return value in ("public", "no-network")
    if key in ("environment.env", "verifier.env", "solution.env"):  # `${…}` reads the host's.
        return isinstance(value, dict) and "${" not in str(value)
    if key == "artifacts" and isinstance(value, list):  # The whole workspace reaches the grader.
        sources = (item.get("source") if isinstance(item, dict) else item for item in value)
        return all(f"{posixpath.normpath(str(s))}/".startswith(f"{workdir}/") for s in sources)
    return key in _HONOURED or (key, value) == ("environment.os", "linux")


def _size(settings: Mapping[str, Any], key: str) -> int | None:
    if key not in settings:
        return None
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG])I?B?", str(settings[key]).upper())):
        raise RedhandError(f"task.toml: {key} is {settings[key]!r}", 'Write a size such as "2G".')
    return math.ceil(float(size[1]) * 1024.0 ** ("KMG".index(size[2]) - 1))
