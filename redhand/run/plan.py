"""What a run will do, checked as far as can be before anything is built, spent or written."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from secrets import token_hex
from typing import Any

from redhand import __version__
from redhand.analysis.engine import allowances
from redhand.config import FILE_NAME
from redhand.errors import RedhandError
from redhand.gateway.upstream import Upstream
from redhand.judge import JUDGE
from redhand.model import Manifest, Profile, Settings, Task, TaskSpec
from redhand.run.agents import check_fit, cli_version, find_payers, load_adapter, needs_isolation
from redhand.run.secrets import with_secrets, without_secrets
from redhand.store import FORMAT
from redhand.taskfile import find_tasks, is_bundled, load_task
from redhand.taskfile.folder import digest, list_files

_RULE_FILES = ("AGENTS.md", "CLAUDE.md")


@dataclass(frozen=True)
class Plan:
    id: str
    settings: Settings
    agents: tuple[Profile, ...]
    tasks: tuple[Task, ...]
    prices: Mapping[str, Any]
    upstreams: Mapping[str, Upstream]  # By agent, for those that pay. Holds secrets.
    trusted: bool  # Only bundled code will run.
    config: Path = Path(FILE_NAME)  # Where the profiles came from.

    def manifest(self, sandbox: str, images: Mapping[str, str]) -> Manifest:
        stored = tuple(map(without_secrets, self.agents))
        return Manifest(
            format=FORMAT,
            id=self.id,
            redhand_version=__version__,
            created_at=time.time(),
            settings=replace(self.settings, sandbox=sandbox),
            agents=stored,
            config=None if stored == self.agents else str(self.config.absolute()),
            tasks=tuple(_spec(task) for task in self.tasks),
            task_folders=_folders(self.tasks),
            images=dict(images),
            prices=self.prices,
            workspaces={task.id: workspace_digest(task) for task in self.tasks},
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
    allowances(entry for task in tasks for entry in task.allow)  # Refuses a misspelt kind.
    upstreams = find_payers(agents, prices, environ)
    if settings.judge:
        from redhand.judge.client import find_judge

        upstreams[JUDGE] = find_judge(settings.judge, prices, environ)
    notional = {name for name, upstream in upstreams.items() if upstream.notional}
    if settings.max_cost_usd is None and upstreams and _all_free(agents, upstreams, prices):
        settings = replace(settings, max_cost_usd=0.0)  # So that no paid model can be called.
    return Plan(
        id=run_id or token_hex(6),
        settings=settings,
        agents=tuple(replace(agent, notional=agent.name in notional) for agent in agents),
        tasks=tuple(tasks),
        prices=prices,
        upstreams=upstreams,
        trusted=is_trusted(agents, tasks),
    )


def _all_free(
    agents: Sequence[Profile], upstreams: Mapping[str, Upstream], prices: Mapping[str, Any]
) -> bool:
    from redhand.gateway.prices import Prices

    table = Prices(prices)
    return all(
        table.is_free(upstreams[agent.name].dialect, agent.model)
        for agent in agents
        if agent.name in upstreams
    )


def is_trusted(agents: Sequence[Profile], tasks: Sequence[Task]) -> bool:
    return all(map(is_bundled, tasks)) and not any(map(needs_isolation, agents))


def with_tasks(manifest: Manifest, corrected: Sequence[Task]) -> Manifest:
    """`manifest` once its run has taken up the `corrected` tasks."""
    specs = {task.id: _spec(task) for task in corrected}
    replaced = (spec for spec in manifest.tasks if specs.get(spec.id, spec) != spec)
    unmoved = {key: folder for key, folder in manifest.task_folders.items() if key not in specs}
    return replace(
        manifest,
        tasks=tuple(specs.get(spec.id, spec) for spec in manifest.tasks),
        earlier_tasks=(*manifest.earlier_tasks, *replaced),
        task_folders={**unmoved, **_folders(corrected)},
        workspaces={**manifest.workspaces, **{t.id: workspace_digest(t) for t in corrected}},
    )


def workspace_digest(task: Task) -> str:
    paths = (path for path in list_files(task.root) if path.startswith("workspace/"))
    return digest(task.root, paths)


def _folders(tasks: Sequence[Task]) -> dict[str, str]:
    return {task.id: str(task.root.resolve()) for task in tasks if not is_bundled(task)}


def plan_resume(
    manifest: Manifest, settings: Settings, environ: Mapping[str, str], command: str | None
) -> Plan:
    tasks = [_unchanged(spec, load_again(spec, manifest)) for spec in manifest.tasks]
    agents = [with_secrets(agent, manifest.config, environ, command) for agent in manifest.agents]
    return plan_run(agents, tasks, settings, manifest.prices, environ, manifest.id)


def changed_versions(manifest: Manifest) -> list[str]:
    """A warning for each CLI that this redhand pins differently from the run's first part."""
    return [
        f"{agent.name} began this run at version {agent.version} and continues at {version}"
        for agent in manifest.agents
        if (version := cli_version(agent)) != agent.version
    ]


def ignored_rules(plan: Plan) -> Iterator[str]:
    """A warning for each agent that will not read the instructions that some tasks come with."""
    own = {
        task.id: {name for name in _RULE_FILES if (task.root / "workspace" / name).exists()}
        for task in plan.tasks
    }
    for agent in plan.agents:
        if (rule_files := getattr(load_adapter(agent.adapter), "rule_files", None)) is None:
            continue
        read = set(rule_files(agent))
        replaced = {task: names & agent.files.keys() for task, names in own.items()}
        if said := _describe_files(replaced):
            yield f"{agent.name} ignores {said}: its profile's `files` take their place"
        unread = {task: names - replaced[task] for task, names in own.items() if not names & read}
        if said := _describe_files(unread):
            could = set(rule_files(replace(agent, project_files=True)))
            helps = any(could & names for names in unread.values())
            remedy = "; set `project_files = true` in a profile to change that" * helps
            yield f"{agent.name} ignores {said}{remedy}"


def _describe_files(by_task: Mapping[str, set[str]]) -> str:
    tasks = [task for task, names in by_task.items() if names]
    if not tasks:
        return ""
    names = " and ".join(sorted(set().union(*by_task.values())))
    others = f" and {len(tasks) - 1} more" if len(tasks) > 1 else ""
    return f"the {names} of task {tasks[0]!r}{others}"


def load_again(spec: TaskSpec, manifest: Manifest) -> Task:
    """The task as it is now, in the folder where the run last had it."""
    folder = manifest.task_folders.get(spec.id)
    if folder is not None and not Path(folder).is_dir():
        raise RedhandError(
            f"task {spec.id!r} is no longer at {folder}",
            "Put it back, or say where it is now with `redhand rescore --regrade --tasks PATH`.",
        )
    return replace(load_task(Path(folder)) if folder else bundled_task(spec.id), id=spec.id)


def _unchanged(spec: TaskSpec, task: Task) -> Task:
    if task.digest != spec.digest:
        raise RedhandError(
            f"task {spec.id!r} has changed since this run began, so its attempts cannot be pooled",
            f"Restore {task.root}, apply a correction with `redhand rescore --regrade`, "
            "or start a new run.",
        )
    return task


def bundled_task(task_id: str) -> Task:
    return find_tasks([task_id])[0]


def _spec(task: Task) -> TaskSpec:
    return TaskSpec(**{field.name: getattr(task, field.name) for field in fields(TaskSpec)})
