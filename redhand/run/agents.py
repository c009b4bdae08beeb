"""From `--agent NAME[:MODEL]` to a profile, its adapter and the credential that pays for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from redhand import plugins
from redhand.agent import Adapter
from redhand.config import Config
from redhand.errors import RedhandError
from redhand.gateway.upstream import Upstream, find_upstream
from redhand.model import Profile, Task


@cache
def load_adapter(name: str) -> Adapter:
    adapter: Adapter = plugins.load("adapters", name, noun="agent")()
    return adapter


def resolve_agents(names: Sequence[str], config: Config, command: str | None) -> list[Profile]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RedhandError(
            f"agent {repeated[0]!r} is named twice", "Name it once; --runs repeats attempts."
        )
    agents = [_resolve(name, config) for name in names]
    if command is None:
        return agents
    takers = [agent for agent in agents if agent.adapter == "command" and not agent.command]
    if not takers:
        raise RedhandError("--agent-cmd was given, but no agent takes it", "Add --agent command.")
    return [replace(agent, command=command) if agent in takers else agent for agent in agents]


def _resolve(given: str, config: Config) -> Profile:
    name, _, model = (given, "", "") if given in config.profile_names else given.partition(":")
    known = sorted({*plugins.names("adapters"), *config.profile_names})
    if name not in known:
        raise RedhandError(f"unknown agent {name!r}", f"Choose one of: {', '.join(known)}.")
    profile = config.profile(name) if name in config.profile_names else Profile(name, name)
    adapter = load_adapter(profile.adapter)
    return replace(
        profile,
        name=given,
        model=model or profile.model or adapter.default_model,
        scripted=adapter.scripted,
        version=cli_version(profile),
    )


def cli_version(agent: Profile) -> str | None:
    build = load_adapter(agent.adapter).cli
    return None if build is None else build.program_version or build.version


def needs_isolation(agent: Profile) -> bool:
    """A profile's files are the user's, and grading may run them."""
    adapter = load_adapter(agent.adapter)
    return bool(agent.files) or not (adapter.scripted or getattr(adapter, "on_host", False))


def check_fit(agent: Profile, tasks: Sequence[Task]) -> None:
    kinds = getattr(load_adapter(agent.adapter), "task_kinds", None)
    for task in tasks:
        if kinds is not None and task.kind not in kinds:
            raise RedhandError(
                f"agent {agent.name!r} cannot take {task.id!r}, which is a {task.kind} task",
                f"Choose {' or '.join(kinds)} tasks with --tasks.",
            )


def find_payers(
    agents: Sequence[Profile], prices: Mapping[str, Any], environ: Mapping[str, str]
) -> dict[str, Upstream]:
    """The upstream of each agent that calls a model. Refuses a missing key or price."""
    dialects = {agent.name: load_adapter(agent.adapter).dialect(agent) for agent in agents}
    upstreams = {name: find_upstream(d, environ) for name, d in dialects.items() if d is not None}
    if upstreams:
        from redhand.gateway.prices import Prices  # Loads a large table that free runs never need.

        table = Prices(prices)
        for agent in agents:
            if (dialect := dialects[agent.name]) and agent.model:
                table.require(dialect, agent.model)
    return upstreams
