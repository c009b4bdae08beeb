import os
import platform
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import click

from redhand import __version__, plugins
from redhand.config import load_config
from redhand.errors import RedhandError, install_hint
from redhand.run.agents import find_payers, resolve_agents
from redhand.sandbox.choice import load_backend
from redhand.taskfile import find_tasks
from redhand.text import one_line

_EXTRAS = {"sentinel": "mcp", "gemini": "agentplatform", "mongo": "pymongo", "ray": "ray"}

Check = tuple[str, Callable[[], str]]


@click.command()
def doctor() -> None:
    """Check what this machine can run. It calls no model and prints no secret.

    Exits 2 only if redhand cannot work at all; a missing Docker or key is advice.
    """
    click.echo(f"redhand {__version__} on Python {platform.python_version()}")
    broken = [name for name, check in _essentials() if not _report(name, check, "FAULT")]
    for name, check in _optionals():
        _report(name, check, "no")
    if broken:
        raise RedhandError(f"redhand cannot run until this is mended: {', '.join(broken)}")


def _report(name: str, check: Callable[[], str], verdict_if_not: str) -> bool:
    try:
        verdict, detail = "ok", check()
    except RedhandError as error:
        verdict, detail = verdict_if_not, str(error)
    click.echo(f"{verdict:<6}{name:<19}{one_line(detail)}")
    return verdict == "ok"


def _essentials() -> Iterator[Check]:
    yield "git", partial(_program, "git", "Install git.")
    yield "tasks", lambda: f"{len(find_tasks(()))} bundled"
    yield "redhand.toml", _configuration


def _optionals() -> Iterator[Check]:
    for name in plugins.names("sandboxes"):
        yield f"sandbox {name}", partial(_sandbox, name)
    yield "node", partial(_program, "node", "JavaScript tasks need it, except in Docker.")
    for name in ("claude-code", "codex"):
        yield f"agent {name}", partial(_agent, name)
    for extra, module in _EXTRAS.items():
        yield f"extra {extra}", partial(_extra, extra, module)


def _program(name: str, remedy: str) -> str:
    if (path := shutil.which(name)) is None:
        raise RedhandError(f"{name} is not on PATH", remedy)
    return path


def _configuration() -> str:
    config = load_config()
    if not config.path.exists():
        return "none here; it is needed only for profiles and prices"
    resolve_agents(config.profile_names, config, None)
    return f"profiles: {', '.join(config.profile_names) or 'none'}"


def _sandbox(name: str) -> str:
    backend = load_backend(name)
    found = backend.check()
    return f"{found}; lacks: {', '.join(backend.lacks)}" if backend.lacks else found


def _agent(name: str) -> str:
    config = load_config()
    [agent] = resolve_agents([name], config, None)
    payers = find_payers([agent], config.prices, os.environ).values()
    paid = "".join(f", paid by {upstream.describe()}" for upstream in payers)
    return f"version {agent.version}, model {agent.model}{paid}"


def _extra(extra: str, module: str) -> str:
    if find_spec(module) is None:
        raise RedhandError("not installed", install_hint(extra))
    return "installed"
