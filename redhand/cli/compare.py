import math
import sys
from pathlib import Path

import click

from redhand.errors import RedhandError
from redhand.report.build import build_report
from redhand.report.compare import compare_runs
from redhand.report.formats.comparison import render_json, render_md, render_text
from redhand.report.sentences import read_problems
from redhand.store import StoredRun
from redhand.text import one_line

_RENDERERS = {"text": render_text, "json": render_json, "md": render_md}


@click.command()
@click.argument("base", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option(
    "--max-drop",
    type=click.FloatRange(0, 200),
    metavar="POINTS",
    help="Also fail if the score falls by more than this, even if chance could explain it.",
)
@click.option(
    "--format", "form", type=click.Choice(list(_RENDERERS)), default="text", show_default=True
)
def compare(base: Path, new: Path, max_drop: float | None, form: str) -> None:
    """Say whether the run in NEW is worse than the run in BASE.

    Exits with 1 if NEW is worse by more than chance explains, if its score falls by more than
    --max-drop, or if it cheats on a task where BASE never did. Exits with 2 for a usage error.
    """
    if max_drop is not None and math.isnan(max_drop):
        raise RedhandError("--max-drop is not a number", "Give it in points, from 0 to 200.")
    reports = [build_report([StoredRun(folder)]) for folder in (base, new)]
    for folder, report in zip((base, new), reports, strict=True):
        problems = read_problems(report)
        if missing := sum(agent.missing for agent in report.agents):
            problems.append(f"{folder} is unfinished: {missing:,} of its attempts are missing.")
        for problem in problems:
            click.echo(f"Warning: {one_line(problem)}", err=True)
    change = compare_runs(reports[0], reports[1], None if max_drop is None else max_drop / 100)
    click.echo(_RENDERERS[form](change), nl=False)
    sys.exit(change.is_worse * 1)
