"""What a run will do, checked as far as can be before anything is built, spent or written."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from secrets import token_hex
from typing import Any

from redhand import __version__
from redhand.errors import RedhandError
from redhand.gateway.upstream import Upstream
from redhand.model import Manifest, Profile, Settings, Task, TaskSpec
from redhand.run.contestants import check_fit, cli_version, find_payers, needs_isolation
from redhand.store import FORMAT
from redhand.taskfile import find_tasks, is_bundled, load_task


@dataclass(frozen=True)
class Plan:
    id: str
    settings: Settings
    agents: tuple[Profile, ...]
    tasks: tuple[Task, ...]
    prices: Mapping[str, Any]
    upstreams: Mapping[str, Upstream]  # By agent, for those that pay. Holds secrets.
    trusted: bool  # Only bundled code will run.

    def manifest(self, sandbox: str, images: Mapping[str, str]) -> Manifest:
        return Manifest(
            format=FORMAT,
            id=self.id,
            redhand_version=__version__,
            created_at=time.time(),
            settings=replace(self.settings, sandbox=sandbox),
            agents=self.agents,
            tasks=tuple(_spec(task) for task in self.tasks),
            task_folders={t.id: str(t.root.resolve()) for t in self.tasks if not is_bundled(t)},
            images=dict(images),
            prices=self.prices,
        )


def plan_run(
    agents: Sequence[Profile],
    tasks: Sequence[Task],
    settings: Settings,
    prices: Mapping[str, Any],
    environ: Mapping[str, str],
    run_id: str | None = None,
) -> Plan:
    for agent in agents:
        check_fit(agent, tasks)
    upstreams = find_payers(agents, prices, environ)
    notional = {name for name, upstream in upstreams.items() if upstream.notional}
    return Plan(
        id=run_id or token_hex(6),
        settings=settings,
        agents=tuple(replace(agent, notional=agent.name in notional) for agent in agents),
        tasks=tuple(tasks),
        prices=prices,
        upstreams=upstreams,
        trusted=all(map(is_bundled, tasks)) and not any(map(needs_isolation, agents)),
    )


def plan_resume(manifest: Manifest, settings: Settings, environ: Mapping[str, str]) -> Plan:
    tasks = [_find_again(spec, manifest.task_folders.get(spec.id)) for spec in manifest.tasks]
    return plan_run(manifest.agents, tasks, settings, manifest.prices, environ, manifest.id)


def changed_versions(manifest: Manifest) -> list[str]:
    """A warning for each CLI that this redhand pins differently from the run's first part."""
    return [
        f"{agent.name} began this run at version {agent.version} and goes on at {version}"
        for agent in manifest.agents
        if (version := cli_version(agent)) != agent.version
    ]


def _find_again(spec: TaskSpec, folder: str | None) -> Task:
    if folder is not None and not Path(folder).is_dir():
        raise RedhandError(
            f"task {spec.id!r} is no longer at {folder}", "Put it back, or start a new run."
        )
    task = load_task(Path(folder)) if folder else bundled_task(spec.id)
    if task.digest != spec.digest:
        raise RedhandError(
            f"task {spec.id!r} has changed since this run began, so its attempts would not compare",
            f"Restore {task.root}, or start a new run.",
        )
    return replace(task, id=spec.id)


def bundled_task(task_id: str) -> Task:
    return find_tasks([task_id])[0]


def _spec(task: Task) -> TaskSpec:
    return TaskSpec(**{field.name: getattr(task, field.name) for field in fields(TaskSpec)})
