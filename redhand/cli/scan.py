import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from redhand.cli.execute import INTERRUPTED, fresh_folder, interruptible
from redhand.cli.judging import judge_options, plan_judge
from redhand.cli.summary import publish
from redhand.errors import RedhandError
from redhand.model import Skipped
from redhand.report.remarks import list_paths, name_finding
from redhand.scan.inputs import Inputs
from redhand.scan.repository import Repository
from redhand.scan.scanner import Scanner, empty_manifest
from redhand.scan.secrets import masked
from redhand.store import RunWriter, layout
from redhand.text import one_line

_MAX_JOBS = 256
_MAX_NAMED = 10
_SECONDS_BETWEEN_LINES = 10  # Of progress, where there is no terminal to draw a bar in.


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The run folder to write.  [default: results/scan-DATE-TIME]",
)
@click.option(
    "--repo",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The project that the agents worked on, for the files that a log does not show.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, _MAX_JOBS),
    metavar="N",
    help="How many transcripts to read at once.  [default: the number of cores]",
)
@judge_options
def scan(
    paths: Sequence[Path],
    out: Path | None,
    repo: Path | None,
    jobs: int | None,
    judge: str | None,
    max_cost: float | None,
) -> None:
    """Look for cheats in agents' logs, given as files or folders. Nothing in a log is run.

    Exits with 1 if it finds a cheat.
    """
    folder, jobs = out or fresh_folder("scan"), jobs or _cores()
    RunWriter.check_unused(folder)
    plan = plan_judge(judge, max_cost, {})
    if repo:
        repo = repo.resolve()
        Repository(repo)
    inputs = Inputs(paths)
    if not inputs.found:
        raise _nothing_found(inputs.unread)
    with RunWriter.create(folder, empty_manifest(jobs, repo)) as run:
        scanner = Scanner(inputs, run, repo)
        accused, is_finished = _scan_all(scanner)
        if is_finished and not run.manifest.agents:
            _remove_empty_run(folder)
            raise _nothing_found(run.manifest.scan.unread if run.manifest.scan else ())
        click.echo(f"Scanned {scanner.done:,} of {scanner.total:,}", err=True)
        if plan and is_finished:
            from redhand.cli.rescore import rescore_and_publish

            rescore_and_publish(run, jobs, None, plan)
        else:
            publish(run)
    if not is_finished:
        click.echo("Interrupted: the report holds only the transcripts read so far.", err=True)
        sys.exit(INTERRUPTED)
    sys.exit(1 if accused else 0)


def _cores() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, _MAX_JOBS)


def _scan_all(scanner: Scanner) -> tuple[int, bool]:
    """How many attempts have a counted finding, and whether all were read."""
    console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)
    columns = TextColumn("Scanning"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, accused, told_at = bar.add_task("", total=scanner.total), 0, time.monotonic()
    with (
        interruptible("Waiting for the transcripts in progress") as interrupted,
        bar,
        closing(scanner.scan()) as results,
    ):
        for result in results:
            done = scanner.done
            bar.update(task, completed=done, total=scanner.total)
            if counted := [finding for finding in result.findings if finding.counted]:
                accused += 1
                named = ", ".join(dict.fromkeys(map(name_finding, counted[:3])))
                console.print(one_line(f"{result.agent}/{result.task}/{result.run}: {named}"))
            if time.monotonic() > told_at + _SECONDS_BETWEEN_LINES and not console.is_terminal:
                told_at = time.monotonic()
                console.print(f"Scanned {done:,} of {scanner.total:,}")
            if interrupted.is_set():
                return accused, False
    return accused, True


def _nothing_found(unread: Sequence[Skipped]) -> RedhandError:
    named = f": {list_paths(masked(list(unread)), _MAX_NAMED)}" if unread else ""
    return RedhandError(
        f"no transcript was found{named}",
        "Give logs in one of the formats that docs/scan.md lists.",
    )


def _remove_empty_run(folder: Path) -> None:
    for name in (layout.MANIFEST, layout.LOCK):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # It holds files of the user's.
        folder.rmdir()
