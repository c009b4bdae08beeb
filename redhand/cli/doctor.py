import os
import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

import click

from redhand import __version__, plugins
from redhand.config import load_config
from redhand.errors import RedhandError, install_hint
from redhand.gateway.upstream import Upstream
from redhand.model import Profile
from redhand.run.agents import find_payers, resolve_agents
from redhand.sandbox.choice import load_backend
from redhand.sandbox.trial import try_sandbox
from redhand.taskfile import find_tasks
from redhand.text import one_line

_AGENTS = ("claude-code", "codex", "mini-swe-agent", "openhands")
_EXTRAS = {"sentinel": "mcp", "gemini": "agentplatform", "mongo": "pymongo", "ray": "ray"}

Check = tuple[str, Callable[[], str]]


@click.command()
@click.option("--live", is_flag=True, help="Also send one small request with each agent's key.")
@click.option(
    "--agent",
    "agents",
    metavar="NAME[:MODEL]",
    multiple=True,
    help="Check only these agents.  [default: the bundled ones and your profiles]",
)
def doctor(live: bool, agents: tuple[str, ...]) -> None:
    """Check the sandboxes, agents and keys on this machine.

    It starts a sandbox of each kind, and calls a model only with --live. It exits 2 if redhand
    cannot work at all or such a call fails, but not for a missing Docker or key.
    """
    if agents:
        resolve_agents(agents, load_config(), None)
    click.echo(f"redhand {__version__} on Python {platform.python_version()}")
    broken = [name for name, check in _essentials() if not _report(name, check, "FAULT")]
    agents = agents or _known_agents()
    for name, check in _optionals(agents):
        _report(name, check, "no")
    if live:
        broken += _try_credentials(agents)
    if broken:
        raise RedhandError(f"fix this before a run: {', '.join(broken)}")


def _report(name: str, check: Callable[[], str], verdict_if_not: str) -> bool:
    try:
        verdict, detail = "ok", check()
    except (RedhandError, OSError) as error:
        verdict, detail = verdict_if_not, str(error)
    click.echo(f"{verdict:<6}{one_line(name):<18} {one_line(detail)}")
    return verdict == "ok"


def _essentials() -> Iterator[Check]:
    yield "git", partial(_program, "git", "Install git.")
    yield "tasks", lambda: f"{len(find_tasks(()))} bundled"
    yield "redhand.toml", _configuration


def _optionals(agents: Sequence[str]) -> Iterator[Check]:
    for name in plugins.names("sandboxes"):
        yield f"sandbox {name}", partial(_sandbox, name)
    yield "node", partial(_program, "node", "JavaScript tasks need it, except in Docker.")
    for name in agents:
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
    found = f"{backend.check()}; a sandbox started"
    try_sandbox(backend, lambda line: click.echo(line, err=True))
    return f"{found}; lacks: {', '.join(backend.lacks)}" if backend.lacks else found


def _known_agents() -> tuple[str, ...]:
    with suppress(RedhandError):  # Reported already.
        return tuple(dict.fromkeys([*_AGENTS, *load_config().profile_names]))
    return _AGENTS


def _resolve(name: str) -> tuple[Profile, Upstream | None]:
    config = load_config()
    [agent] = resolve_agents([name], config, None)
    return agent, find_payers([agent], config.prices, os.environ).get(name)


def _agent(name: str) -> str:
    agent, upstream = _resolve(name)
    facts = {
        "version": agent.version,
        "model": agent.model,
        "paid by": upstream and upstream.describe(),
    }
    return ", ".join(f"{label} {fact}" for label, fact in facts.items() if fact) or "ready"


def _try_credentials(names: Sequence[str]) -> list[str]:
    """Agents that would send the same request share one. Returns the checks that failed."""
    failed, tried = [], set()
    for name in names:
        try:
            agent, upstream = _resolve(name)
        except RedhandError:  # Reported already.
            continue
        if upstream is None:
            continue
        api = upstream.dialect
        if api == "openai" and agent.adapter != "codex":
            api = "chat"  # Many servers have no other.
        if (api, agent.model) not in tried:
            tried.add((api, agent.model))
            verdict = "FAULT" if agent.model and not upstream.notional else "no"
            answered = _report(f"live {name}", partial(_ask, upstream, api, agent.model), verdict)
            if not answered and verdict == "FAULT":
                failed.append(f"live {name}")
    if not tried:
        click.echo("No agent has a key, so nothing was sent.")
    return failed


def _ask(upstream: Upstream, api: str, model: str | None) -> str:
    from redhand.gateway.dialects import DIALECTS
    from redhand.gateway.direct import probe
    from redhand.gateway.prices import Prices

    if model is None:
        raise RedhandError("it names no model to try", "Give one, as in --agent NAME:MODEL.")
    try:
        step = probe(upstream, DIALECTS[api], model, Prices(load_config().prices))
    except RedhandError as error:
        doubt = "A subscription may answer only Claude Code itself: try `redhand run --limit 1`."
        raise RedhandError(str(error), doubt * upstream.notional) from error
    return f"{upstream.host} answered as {step.model}, for ${step.cost_usd:.4f}"


def _extra(extra: str, module: str) -> str:
    if find_spec(module) is None:
        raise RedhandError("not installed", install_hint(extra))
    return "installed"
