"""Gets one machine ready for a run: a sandbox back end, and an environment for each task."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from redhand import plugins
from redhand.errors import RedhandError
from redhand.model import Task
from redhand.run.agents import load_adapter
from redhand.run.plan import Plan
from redhand.run.seam import Site, Stage, TaskKind
from redhand.run.secrets import Redactor
from redhand.run.unredacted import UnredactedStage
from redhand.sandbox.choice import choose_backend
from redhand.sandbox.contract import Environment, Needs

Tell = Callable[[str], None]


class Environments:
    """Everything is built here, once, before any agent runs."""

    def __init__(self, plan: Plan, tell: Tell, warn: Tell) -> None:
        self._kinds: dict[str, TaskKind] = {
            name: plugins.load("task_kinds", name, noun="task kind")()
            for name in {task.kind for task in plan.tasks}
        }
        needs: dict[tuple[str, str | None], Needs] = {
            (task.id, image): self._needs(task, plan, image)
            for task in plan.tasks
            for image in dict.fromkeys((None, *(agent.image for agent in plan.agents)))
        }
        requested = None if plan.settings.sandbox == "auto" else plan.settings.sandbox
        if any(need.image or need.dockerfile or need.setup for need in needs.values()):
            requested = requested or "docker"
        backend = choose_backend(requested, trusted=plan.trusted, warn=warn)
        if swept := backend.sweep():
            tell(f"Removed {swept} containers and folders that an earlier run left behind")
        built: dict[Needs, Environment] = {
            need: backend.prepare(need, tell) for need in dict.fromkeys(needs.values())
        }
        self._redactor = Redactor.of(plan.agents)
        self.sandbox = backend.name
        self.images = {
            f"{task} in {image}" if image else task: built[need].id
            for (task, image), need in needs.items()
        }
        self._sites = {key: Site(backend, built[need], plan.id) for key, need in needs.items()}

    def kind(self, task: Task) -> TaskKind:
        return self._kinds[task.kind]

    def site(self, task: Task, image: str | None = None) -> Site:
        """Only an agent works in its profile's `image`, so that all agents are graded alike."""
        return self._sites[task.id, image]

    @contextmanager
    def start(self, task: Task, workspace: Path, run: int) -> Iterator[Stage]:
        with self.kind(task).start(task, self.site(task), workspace, run) as stage:
            yield UnredactedStage(stage, self._redactor.for_workspace(workspace))

    def _needs(self, task: Task, plan: Plan, own_image: str | None) -> Needs:
        needs = self.kind(task).needs(task)
        agents = [agent for agent in plan.agents if agent.image == own_image]
        if own_image and (needs.image or needs.dockerfile) and needs.image != own_image:
            raise RedhandError(
                f"profile {agents[0].name!r} and task {task.id!r} each name an image of their own",
                "Remove `image` from the profile, or leave the task out.",
            )
        builds = (load_adapter(agent.adapter).cli for agent in agents)
        clis = sorted({*needs.clis, *filter(None, builds)}, key=lambda build: build.distribution)
        programs = {*needs.programs, *(name for build in clis for name in build.programs)}
        # A task that names its own image or Dockerfile cannot run in another.
        image = needs.image if needs.image or needs.dockerfile else own_image or plan.settings.image
        if image or needs.dockerfile:  # It may hold a copy of the project.
            needs = replace(needs, setup_folder=needs.setup_folder or task.workspace)
        return replace(needs, clis=tuple(clis), programs=tuple(sorted(programs)), image=image)
