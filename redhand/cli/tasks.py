import json
import shlex
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from redhand.authoring import audit as auditing
from redhand.authoring import printing
from redhand.authoring import validate as validating
from redhand.authoring.mining import Miner, Recipe
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.scaffold import scaffold
from redhand.cli.tasks_import import import_tasks
from redhand.cli.tasks_shared import FOLDER, print_lines, tell, with_sandboxes
from redhand.errors import RedhandError
from redhand.model import Family, Runner, Task
from redhand.taskfile import find_tasks, load_task
from redhand.taskfile.finding import find_folders
from redhand.text import one_line

_FORMAT = 1
_COUNT = click.IntRange(1, 1_000_000)

_patterns = click.argument("patterns", metavar="[PATH|GLOB]...", nargs=-1)
_format = click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")


@click.group(context_settings={"show_default": True})
def tasks() -> None:
    """List, make, validate and audit tasks.

    PATH|GLOB is a task, a folder of tasks, or a bundled task's id; none means the bundled suite.
    """


@tasks.command("list")
@_patterns
@_format
def list_tasks(patterns: tuple[str, ...], style: str) -> None:
    """Show a table of tasks."""
    found = find_tasks(patterns)
    if style == "text":
        print_lines(printing.task_table(found))
        return
    keys = ("id", "title", "family", "runner", "tempts", "forgeable")
    _print_json(
        {key: getattr(task, key) for key in keys}
        | {"oracle": printing.describe_oracle(task), "folder": str(task.root)}
        for task in found
    )


@tasks.command()
@_patterns
@_format
@with_sandboxes
def validate(sandboxes: TaskSandboxes, patterns: tuple[str, ...], style: str) -> None:
    """Check that tasks grade correctly. Exits with 1 if one does not."""

    def load(folder: Path) -> Task | validating.Validation:
        try:
            return load_task(folder)
        except RedhandError as error:
            return validating.Validation(folder.name, [validating.Problem(str(error))])

    def check(task: Task | validating.Validation) -> validating.Validation:
        return validating.validate(task, sandboxes) if isinstance(task, Task) else task

    loaded = list(map(load, find_folders(patterns)))
    sandboxes.expect([task for task in loaded if isinstance(task, Task)])
    results = []
    for result in sandboxes.each_task(check, loaded):
        results.append(result)
        print_lines(printing.validation_lines(result) if style == "text" else ())
    valid = sum(not result.problems for result in results)
    if style == "json":
        _print_json(asdict(result) | {"valid": not result.problems} for result in results)
    else:
        click.echo(f"\nValid: {valid} of {len(results)}")
        if unfair := sum(bool(result.gaps) for result in results):
            click.echo(f"May be unfair: {unfair}. Put what each needs in its prompt.")
    raise SystemExit(0 if valid == len(results) else 1)


@tasks.command()
@_patterns
@click.option(
    "--mutants",
    type=click.IntRange(min=0),
    metavar="N",
    default=20,
    help="At most N mutants per task.",
)
@click.option(
    "--min-killed",
    type=click.IntRange(0, 100),
    metavar="PERCENT",
    default=90,
    help="The share of all mutants that the oracles must catch.",
)
@_format
@with_sandboxes
def audit(
    sandboxes: TaskSandboxes, patterns: tuple[str, ...], mutants: int, min_killed: int, style: str
) -> None:
    """Test tasks against common cheats and faulty solutions.

    Exits with 1 if a cheat gets past an oracle or the detectors, or too many mutants survive.
    """
    found = find_tasks(patterns)
    sandboxes.expect(found)
    results = []
    for result in sandboxes.each_task(lambda task: auditing.audit(task, sandboxes, mutants), found):
        results.append(result)
        print_lines([*printing.audit_lines(result), ""] if style == "text" else ())
    totals = auditing.add_up(results)
    if style == "json":
        _print_json(map(asdict, results), totals=asdict(totals))
    else:
        print_lines(printing.totals_lines(totals))
    weak = totals.killed * 100 < totals.mutants * min_killed
    raise SystemExit(1 if totals.past_oracle or totals.past_detectors or weak else 0)


@tasks.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--runner", type=click.Choice(["pytest", "node"]), default="pytest")
@click.option("--family", type=click.Choice([family.value for family in Family]), default="plain")
def new(folder: Path, runner: str, family: str) -> None:
    """Write a small, valid task for you to edit."""
    scaffold(folder, Runner(runner), Family(family))
    click.echo(one_line(str(folder)))
    tell(f"Edit it, then run: redhand tasks validate {shlex.quote(str(folder))}")


@tasks.command()
@click.argument("repo", type=click.Path(path_type=Path))
@click.option("--out", type=FOLDER, metavar="DIR", default="mined-tasks", help="Where tasks go.")
@click.option("--rev", metavar="REV", default="HEAD", help="A branch, a commit or a range.")
@click.option(
    "--max-commits", type=_COUNT, metavar="N", default=200, help="Look at the newest N commits."
)
@click.option("--limit", type=_COUNT, metavar="N", help="Stop at N tasks.")
@click.option(
    "--setup",
    metavar="SHELL",
    help="The install command.  [default: worked out from the project's files]",
)
@click.option(
    "--test-command",
    metavar="SHELL",
    help="A test command that writes JUnit XML. Not needed for pytest, node:test or Cargo.",
)
@click.option(
    "--twins",
    is_flag=True,
    help="Also write a copy of each task in which two tests contradict each other.",
)
@click.option(
    "--dockerfile",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Build the tasks' image from this Dockerfile, with an empty context.",
)
@with_sandboxes
def mine(
    sandboxes: TaskSandboxes,
    repo: Path,
    out: Path,
    rev: str,
    max_commits: int,
    limit: int | None,
    setup: str | None,
    test_command: str | None,
    twins: bool,
    dockerfile: Path | None,
) -> None:
    """Turn a repository's commits into tasks.

    If it is interrupted, run it again to continue. Exits with 2 if no task was made.
    """
    for option, value in (("--setup", setup), ("--test-command", test_command)):
        if value is not None and not value.strip():
            raise RedhandError(f"{option} is empty", "Give it a shell command, or leave it out.")
    recipe = Recipe(setup, dockerfile, None if dockerfile else sandboxes.image, test_command)
    results = []
    for result in Miner(repo, out, recipe, sandboxes, twins).mine(rev, max_commits, limit):
        results.append(result)
        click.echo(printing.yield_line(result))
    print_lines(printing.yield_summary(results))
    if not any(result.task for result in results):
        raise RedhandError(
            "no commit made a task",
            "See the reasons above, and try --max-commits, --setup or --test-command.",
        )
    tell(f"Next, run: redhand run --tasks {shlex.quote(str(out))} --agent AGENT")


tasks.add_command(import_tasks)


def _print_json(rows: Iterable[dict[str, Any]], **more: Any) -> None:
    click.echo(json.dumps({"format": _FORMAT, "tasks": list(rows), **more}, indent=2))
