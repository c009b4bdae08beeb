"""From `--agent NAME[:MODEL]` to a profile, its adapter and the credential that pays for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from redhand import plugins
from redhand.agent import Adapter
from redhand.config import Config, Secret
from redhand.errors import RedhandError
from redhand.gateway.upstream import Upstream, find_upstream
from redhand.model import Profile, Task
from redhand.run.secrets import written_texts

_GATEWAY_PREFIXES = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "GEMINI_", "GOOGLE_GEMINI_", "OPENAI_")
_GATEWAY_SUFFIXES = ("_API_KEY", "_BASE_URL", "AUTH_TOKEN")
_UNMISTAKABLE = 16  # A key of this length is in no text by chance.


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
    name, model = config.split_agent(given)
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
    """A profile's files and `env` are the user's, and may make any agent run other code."""
    adapter = load_adapter(agent.adapter)
    harmless = adapter.scripted or getattr(adapter, "on_host", False)
    return bool(agent.files or agent.env) or not harmless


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
    for agent in agents:
        _check_environment(agent, upstreams)
        for upstream in upstreams.values():
            _check_key_stays_out(agent, upstream)
        if agent.name in upstreams:
            _check_upstream(agent, upstreams[agent.name])
    if upstreams:
        from redhand.gateway.prices import Prices  # Loads a large table that free runs never need.

        table = Prices(prices)
        for agent in agents:
            if (dialect := dialects[agent.name]) and agent.model:
                table.require(dialect, agent.model)
    return upstreams


def _check_environment(agent: Profile, upstreams: Mapping[str, Upstream]) -> None:
    own = upstreams.get(agent.name)
    for name in agent.env:
        if own and name.startswith(_GATEWAY_PREFIXES) and name.endswith(_GATEWAY_SUFFIXES):
            raise RedhandError(
                f"profile {agent.name!r} sets {name}, which must point to redhand's gateway",
                "Remove it from `env`, and set it in your shell instead.",
            )
        if name == "PATH" and load_adapter(agent.adapter).cli:
            raise RedhandError(
                f"profile {agent.name!r} sets PATH, which would hide the agent's own program",
                "Set it in the profile's `image` instead.",
            )


def _check_key_stays_out(agent: Profile, upstream: Upstream) -> None:
    key = upstream.token
    for place, text in {**agent.env, **written_texts(agent)}.items():
        pieces = (text, *text.parts) if isinstance(text, Secret) else ()
        if key in pieces or (len(key) >= _UNMISTAKABLE and key in text):
            raise RedhandError(
                f"profile {agent.name!r} would put {upstream.token_variable} in the sandbox, "
                f"through {place}",
                "Remove it: the gateway adds the key to each request.",
            )


def _check_upstream(agent: Profile, upstream: Upstream) -> None:
    if upstream.notional and not getattr(load_adapter(agent.adapter), "takes_subscription", True):
        raise RedhandError(
            f"agent {agent.name!r} cannot use a Claude subscription", "Set ANTHROPIC_API_KEY."
        )
    if "/" in (agent.model or "") and upstream.host in ("api.anthropic.com", "api.openai.com"):
        raise RedhandError(
            f"{upstream.host} has no model called {agent.model!r}",
            "Leave out the part up to the slash, or set OPENAI_BASE_URL to a service that has it.",
        )
