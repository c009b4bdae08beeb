"""Grade stored snapshots against corrected tasks. No agent runs, and no key is needed."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from redhand.analysis.outcome import conclude
from redhand.errors import RedhandError
from redhand.model import Attempt, EarlierGrade, Manifest, Settings, Task
from redhand.run.agent_turn import TurnResult
from redhand.run.environments import Environments
from redhand.run.plan import Plan, is_trusted, with_tasks
from redhand.run.rescore import rescored
from redhand.run.secrets import Redactor, with_secrets
from redhand.run.unredacted import UnredactedStage
from redhand.run.worker import assess
from redhand.sandbox.folders import scratch_folder
from redhand.store import AttemptFolder
from redhand.store.codec import read_record


class Regrader:
    """Built only if there is a sandbox and every task passes its own oracle. Thread-safe."""

    def __init__(
        self,
        manifest: Manifest,
        tasks: Sequence[Task],
        settings: Settings,
        tell: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self.manifest = with_tasks(manifest, tasks)
        self._tasks = {task.id: task for task in tasks}
        self._agents = {agent.name: agent for agent in manifest.agents}
        self._missing: dict[str, RedhandError] = {}
        for name, agent in self._agents.items():
            try:
                self._agents[name] = with_secrets(agent, manifest.config, os.environ)
            except RedhandError as error:  # It matters only if the agent wrote a secret to a file.
                self._missing[name] = error
        trusted = is_trusted(manifest.agents, tasks)
        plan = Plan(manifest.id, settings, (), tuple(tasks), {}, {}, trusted)
        self._environments = Environments(plan, tell, warn)
        tell(f"Grading again in the {self._environments.sandbox} sandbox")
        with ThreadPoolExecutor(settings.jobs) as pool:
            list(pool.map(self._try_task, tasks))

    def _try_task(self, task: Task) -> None:
        with scratch_folder() as workspace, self._environments.start(task, workspace, 1):
            pass

    def regraded(self, old: Attempt, folder: AttemptFolder) -> Attempt:
        if (task := self._tasks.get(old.task)) is None:
            return rescored(old, folder, self.manifest.graded_against(old))
        work = old
        if old.error is not None:
            if not folder.ungraded.exists():  # The agent never finished: there is no work to grade.
                return rescored(replace(old, task_digest=task.digest), folder, task)
            work = read_record(Attempt, folder.ungraded)
        with (
            scratch_folder() as workspace,
            self._environments.start(task, workspace, old.run) as stage,
        ):
            agent = self._agents[old.agent]
            redactor = Redactor.of([agent]).for_workspace(workspace)
            unredacted = UnredactedStage(stage, redactor, self._missing.get(old.agent))
            new = assess(TurnResult(work, None), agent, task, unredacted, folder).attempt
        if new.error is not None:
            raise RedhandError(new.error)
        digest = self.manifest.graded_against(old).digest
        earlier = EarlierGrade(old.grade, old.outcome, old.findings, old.error, digest, time.time())
        return replace(
            conclude(new, task),
            reviews=old.reviews,
            task_digest=task.digest,
            earlier_grades=(*old.earlier_grades, earlier),
        )
