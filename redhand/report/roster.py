"""Who was to attempt what, when several runs are read as one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from redhand.model import Profile, Settings, TaskSpec
from redhand.store import AttemptKey, StoredRun


class Roster:
    """Runs of one agent are pooled, and their run numbers follow on from one another."""

    def __init__(self, runs: Iterable[StoredRun]) -> None:
        self.runs: list[StoredRun] = []
        self.agents: dict[str, Profile] = {}
        self.tasks: dict[str, TaskSpec] = {}
        self.planned: Counter[tuple[str, str]] = Counter()
        self.settings: dict[str, list[Settings]] = {}  # Of the runs that each agent was in.
        self.warnings: list[str] = []
        self._places: dict[tuple[int, str, str], tuple[str, int, TaskSpec]] = {}
        for run in runs:
            self._add(run)

    def place(self, source: int, key: AttemptKey) -> tuple[AttemptKey, TaskSpec] | None:
        """What the report calls an attempt, and its task; None if its run never planned it."""
        place = self._places.get((source, key.agent, key.task))
        if place is None or not 1 <= key.run <= self.runs[source].manifest.settings.runs:
            return None
        name, earlier_runs, task = place
        return AttemptKey(name, key.task, earlier_runs + key.run), task

    def _add(self, run: StoredRun) -> None:
        manifest = run.manifest
        if twin := next((known for known in self.runs if _identity(known) == _identity(run)), None):
            self.warnings.append(
                f"{folder_name(run)} is the same run as {folder_name(twin)}; it counts once."
            )
            return
        self._add_tasks(run)
        for profile in manifest.agents:
            name = self._add_agent(profile, run)
            self.settings.setdefault(name, []).append(manifest.settings)
            found = manifest.scan.runs.get(profile.name, {}) if manifest.scan else None
            for task in manifest.tasks:
                if found is None or task.id in found:
                    place = (name, self.planned[name, task.id], task)
                    self._places[len(self.runs), profile.name, task.id] = place
                    runs = manifest.settings.runs if found is None else found[task.id]
                    self.planned[name, task.id] += runs
        self.runs.append(run)

    def _add_tasks(self, run: StoredRun) -> None:
        changed = [
            task.id
            for task in run.manifest.tasks
            if self.tasks.setdefault(task.id, task).digest != task.digest
        ]
        if changed:
            self.warnings.append(
                f"Task versions differ between {folder_name(run)} and an earlier run, so these "
                f"results may not be comparable: {', '.join(changed)}."
            )

    def _add_agent(self, profile: Profile, run: StoredRun) -> str:
        """Pooling two set-ups that share a name would describe neither."""
        for name, known in self.agents.items():
            if replace(known, notional=profile.notional) == profile:
                self.agents[name] = replace(known, notional=known.notional or profile.notional)
                return name
        name = profile.name
        if name in self.agents:
            name = next(n for i in count(2) if (n := f"{profile.name} #{i}") not in self.agents)
            self.warnings.append(
                f"{profile.name} has another set-up or version in {folder_name(run)}, "
                f"and is listed separately as {name}."
            )
        self.agents[name] = profile
        return name


def _identity(run: StoredRun) -> tuple[str, float]:
    return run.manifest.id, run.manifest.created_at


def folder_name(run: StoredRun) -> str:
    """Reports get shared, so they name a run's folder and not where it lies."""
    return run.folder.resolve().name
