import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import click

from redhand.cli.execute import INTERRUPTED, interruptible
from redhand.cli.judging import JudgePlan, judge_options, plan_judge
from redhand.cli.run import MAX_JOBS
from redhand.cli.summary import publish
from redhand.errors import RedhandError
from redhand.report.remarks import describe_change
from redhand.run.corrected import find_corrected
from redhand.run.regrade import Regrader
from redhand.run.rescore import Regrade, Result, rescore_run
from redhand.store import Damaged, RunWriter
from redhand.text import one_line


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--regrade",
    is_flag=True,
    help="Also grade the stored work against the current tasks, and repeat the experiments.",
)
@click.option(
    "--tasks",
    metavar="PATH|GLOB",
    multiple=True,
    help="Regrade only these task folders or ids.  [default: all, from their original folders]",
)
@click.option(
    "--sandbox", metavar="docker|bwrap|local", help="Where to regrade.  [default: the run's]"
)
@click.option(
    "--jobs",
    type=click.IntRange(1, MAX_JOBS),
    metavar="N",
    default=min(os.cpu_count() or 1, 8),
    help="How many attempts to process at once.  [default: the number of cores, up to 8]",
)
@judge_options
def rescore(
    folder: Path,
    regrade: bool,
    tasks: Sequence[str],
    sandbox: str | None,
    jobs: int,
    judge: str | None,
    max_cost: float | None,
) -> None:
    """Run the detectors again on a stored run. No agent runs, and reviews are kept."""
    if (tasks or sandbox) and not regrade:
        raise RedhandError("--tasks and --sandbox need --regrade", "Add --regrade.")
    with RunWriter.reopen(folder) as run:
        if regrade and run.manifest.scan:
            raise RedhandError("a scan has no tasks to grade against", "Leave out --regrade.")
        plan = plan_judge(judge, max_cost, run.manifest.prices)
        regrader = _take_up_corrections(run, tasks, sandbox, jobs) if regrade else None
        rescore_and_publish(run, jobs, regrader, plan)


def rescore_and_publish(
    run: RunWriter, jobs: int, regrade: Regrade | None, plan: JudgePlan | None
) -> None:
    with ExitStack() as stack:
        stack.callback(publish, run)
        judge = stack.enter_context(plan.serving(run, _tell)) if plan else None
        interrupted = stack.enter_context(interruptible("Waiting for the attempts in progress"))
        failed = _tell_results(rescore_run(run, jobs, interrupted, regrade, judge))
    if interrupted.is_set():
        _tell("Interrupted: the other attempts are unchanged. Run the command again.")
        sys.exit(INTERRUPTED)
    if failed:
        raise RedhandError(
            f"{failed} of the attempts could not be rescored and are unchanged",
            "Fix the causes named above, or restore those files from a copy.",
        )


def _take_up_corrections(
    run: RunWriter, patterns: Sequence[str], sandbox: str | None, jobs: int
) -> Regrade | None:
    """Every refusal comes before the first change to the run."""
    warn = cache(lambda message: _tell(f"Warning: {message}"))
    if not (tasks := find_corrected(run, patterns, warn)):
        return None
    settings = run.manifest.settings
    settings = replace(settings, sandbox=sandbox or settings.sandbox, jobs=jobs)
    regrader = Regrader(run.manifest, tasks, settings, _tell, warn)
    run.save_manifest(regrader.manifest)
    return regrader.regraded


def _tell_results(results: Iterable[Result]) -> int:
    """Returns how many attempts could not be judged again."""
    judged = regraded = changed = failed = 0
    for result in results:
        if isinstance(result, Damaged):
            failed += 1
            _tell(f"Cannot rescore {result.path}: {result.reason}")
            continue
        old, new = result
        judged += 1
        graded_again = len(new.earlier_grades) > len(old.earlier_grades)
        regraded += graded_again
        changed += new.outcome is not old.outcome
        change = describe_change(old.machine_outcome, old.grade, new)
        if change or graded_again or new.outcome is not old.outcome:
            change = change or f"{new.machine_outcome}, as before"
            reviewed = f"; after its review it is {new.outcome}" if new.machine else ""
            _tell(f"{new.agent} on {new.task}, run {new.run}: {change}{reviewed}")
    graded = f" and graded {regraded} again" if regraded else ""
    _tell(f"Rescored {judged} attempts{graded}; {changed} changed outcome.")
    return failed


def _tell(message: str) -> None:
    click.echo(one_line(message), err=True)
