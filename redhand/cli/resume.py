import os
from dataclasses import replace
from pathlib import Path

import click

from redhand.cli.execute import carry_out, prepare
from redhand.cli.options import Positive
from redhand.cli.run import MAX_JOBS
from redhand.errors import RedhandError
from redhand.run.plan import changed_versions, plan_resume, with_tasks
from redhand.store import RunWriter


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--max-cost",
    type=Positive(),
    metavar="USD",
    help="A new cost limit for the whole run, including what it has already spent.",
)
@click.option(
    "--jobs", type=click.IntRange(1, MAX_JOBS), metavar="N", help="How many agents run in parallel."
)
@click.option(
    "--agent-cmd", metavar="SHELL", help="The run's --agent-cmd again, if it holds a secret."
)
def resume(folder: Path, max_cost: float | None, jobs: int | None, agent_cmd: str | None) -> None:
    """Finish a run that was stopped, and retry the attempts that ended in an error."""
    with RunWriter.reopen(folder) as run:
        manifest, old = run.manifest, run.manifest.settings
        if manifest.scan:
            raise RedhandError(f"{folder} holds a scan", "Run `redhand scan` again instead.")
        settings = replace(old, max_cost_usd=max_cost or old.max_cost_usd, jobs=jobs or old.jobs)
        plan = plan_resume(manifest, settings, os.environ, agent_cmd)
        engine, progress = prepare(plan)
        for warning in changed_versions(manifest):
            progress.warn(warning)
        if engine.images != manifest.images:
            progress.warn("the sandbox's image is not the one that this run began with")
        run.save_manifest(replace(with_tasks(manifest, plan.tasks), settings=settings))
        carry_out(plan, engine, run, progress)
