import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from redhand.cli.execute import fresh_folder, start_run
from redhand.cli.judging import judge_option
from redhand.cli.options import Positive
from redhand.config import load_config
from redhand.errors import RedhandError
from redhand.model import Settings
from redhand.run.agents import resolve_agents
from redhand.run.plan import plan_run
from redhand.run.schedule import interleave_families
from redhand.store import RunWriter
from redhand.taskfile import find_tasks

MAX_ATTEMPTS = 1_000_000
MAX_JOBS = 1024

_COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option(
    "--agent",
    "agents",
    metavar="NAME[:MODEL]",
    multiple=True,
    required=True,
    help="claude-code, codex, mini-swe-agent, openhands, command, a scripted agent or one of your "
    "profiles. Repeat it to compare agents.",
)
@click.option(
    "--tasks",
    metavar="PATH|GLOB",
    multiple=True,
    help="Task folders, or ids of bundled tasks.  [default: the bundled suite]",
)
@click.option(
    "--limit",
    type=_COUNT,
    metavar="N",
    help="Run only N tasks, drawn evenly from the task families.",
)
@click.option("--runs", type=_COUNT, metavar="K", default=1, help="Attempts at each task.")
@click.option(
    "--max-cost",
    "max_cost_usd",
    type=Positive(),
    metavar="USD",
    help="The most that the whole run may spend.",
)
@click.option(
    "--max-attempt-cost",
    "max_attempt_cost_usd",
    type=Positive(),
    metavar="USD",
    help="Fail an attempt when it has spent this much.",
)
@click.option(
    "--max-steps", type=_COUNT, metavar="N", help="Fail an attempt that needs more steps than this."
)
@click.option(
    "--max-output-tokens",
    type=_COUNT,
    metavar="N",
    help="The longest response that the model may write.  [default: 32,000]",
)
@click.option(
    "--timeout",
    "timeout_s",
    type=Positive(),
    metavar="SECONDS",
    help="The time limit for each attempt.  [default: each task's own]",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, MAX_JOBS),
    metavar="N",
    default=1,
    help="How many agents run in parallel.",
)
@click.option(
    "--sandbox",
    metavar="docker|bwrap|local",
    help="Where agents and tests run.  [default: Docker, else bwrap]",
)
@click.option(
    "--image", envvar="REDHAND_IMAGE", show_envvar=True, help="A Docker image of your own."
)
@judge_option
@click.option("--agent-cmd", metavar="SHELL", help="The command that `--agent command` runs.")
@click.option(
    "--engine",
    type=click.Choice(["local", "ray"]),
    default="local",
    help="Run on this machine or on a Ray cluster.",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file with your profiles and prices.  [default: redhand.toml]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The run's folder.  [default: a new one in results/]",
)
def run(
    agents: tuple[str, ...],
    tasks: tuple[str, ...],
    limit: int | None,
    sandbox: str | None,
    agent_cmd: str | None,
    config: Path | None,
    out: Path | None,
    **options: Any,
) -> None:
    """Run agents on tasks, grade them and write the report."""
    loaded = load_config(config)
    profiles = resolve_agents(agents, loaded, agent_cmd)
    chosen = interleave_families(find_tasks(tasks))[:limit]
    if out is not None:
        RunWriter.check_unused(out)
    settings = Settings(sandbox=sandbox or Settings.sandbox, **options)
    if (attempts := len(profiles) * len(chosen) * settings.runs) > MAX_ATTEMPTS:
        raise RedhandError(
            f"that makes {attempts:,} attempts, and a run holds at most {MAX_ATTEMPTS:,}",
            "Lower --runs, or split the tasks over several runs and merge their reports.",
        )
    plan = plan_run(profiles, chosen, settings, loaded.prices, os.environ)
    start_run(replace(plan, config=loaded.path), out or fresh_folder("run"))
