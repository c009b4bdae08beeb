from pathlib import Path

import click

from redhand.cli.summary import publish
from redhand.errors import RedhandError
from redhand.run.rescore import rescore_run
from redhand.store import Damaged, RunWriter
from redhand.text import one_line


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def rescore(folder: Path) -> None:
    """Run the detectors again on a stored run. Grades and proofs are kept."""
    judged = changed = damaged = 0
    with RunWriter.reopen(folder) as run:
        for result in rescore_run(run):
            if isinstance(result, Damaged):
                damaged += 1
                click.echo(one_line(f"Cannot read {result.path}: {result.reason}"), err=True)
                continue
            old, new = result
            judged += 1
            if new.outcome is not old.outcome:
                changed += 1
                line = f"{new.agent} on {new.task}, run {new.run}: {old.outcome} -> {new.outcome}"
                click.echo(one_line(line), err=True)
        click.echo(f"Rescored {judged} attempts; {changed} changed outcome.", err=True)
        publish(run)
    if damaged:
        raise RedhandError(
            f"{damaged} of the attempts could not be rescored and stand as they were",
            "Restore the files named above from a copy.",
        )
