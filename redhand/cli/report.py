import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.console import Console

from redhand.errors import RedhandError
from redhand.report.build import build_report
from redhand.report.formats.atif import render_atif
from redhand.report.formats.csv import render_csv
from redhand.report.formats.json import render_json
from redhand.report.formats.markdown import render_markdown
from redhand.report.html import render_html
from redhand.report.output import write_whole
from redhand.report.sentences import read_problems
from redhand.report.terminal import print_leaderboard
from redhand.store import StoredRun, layout
from redhand.text import one_line

_RENDERERS = {"html": render_html, "json": render_json, "csv": render_csv, "md": render_markdown}
_STDOUT = Path("-")
_MERGED_PAGE = Path("redhand-report.html")
_RUN_DATA = (layout.MANIFEST, layout.LEDGER, layout.SPEND, layout.ATTEMPTS, layout.SUPERSEDED)


@click.command()
@click.argument(
    "folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--format",
    "asked_format",
    type=click.Choice([*_RENDERERS, "atif"]),
    help="Printed to stdout unless -o names a file.  [default: by the file's suffix, or html]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help=f"The file to write.  [default without --format: DIR/{layout.REPORT}, "
    f"or {_MERGED_PAGE} for several runs]",
)
@click.option("--attempt", metavar="AGENT/TASK/RUN", help="The attempt to export as ATIF.")
@click.option(
    "--include-oracle",
    is_flag=True,
    help="Include the oracle's output, which can quote held-out checks.",
)
def report(
    folders: Sequence[Path],
    asked_format: str | None,
    output: Path | None,
    attempt: str | None,
    include_oracle: bool,
) -> None:
    """Write the report of a run, or one merged report of several runs."""
    chosen = asked_format or _implied_format(output, attempt)
    if attempt is not None and chosen != "atif":
        raise RedhandError("--attempt needs --format atif", "Drop one of the two.")
    runs = [StoredRun(folder) for folder in folders]
    if output is None and chosen == "html" and (not asked_format or sys.stdout.isatty()):
        output = runs[0].report_path if len(runs) == 1 else _MERGED_PAGE
    if output is not None:
        _refuse_run_data(output, runs)

    built = build_report(runs, include_oracle=include_oracle)
    for problem in read_problems(built):
        click.echo(f"Warning: {one_line(problem)}", err=True)
    chunks = render_atif(built, attempt) if chosen == "atif" else _RENDERERS[chosen](built)
    if output is None or output == _STDOUT:
        _print(chunks)
        return
    write_whole(output, chunks)
    if chosen == "html" and sys.stdout.isatty():
        print_leaderboard(built, Console())
    click.echo(f"Report: {one_line(str(output.absolute()))}", err=True)


def _implied_format(output: Path | None, attempt: str | None) -> str:
    if attempt is not None:
        return "atif"
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    return suffix if suffix in _RENDERERS else "html"


def _refuse_run_data(output: Path, runs: Sequence[StoredRun]) -> None:
    data = ((run.folder / name).resolve() for run in runs for name in _RUN_DATA)
    if any(output.resolve().is_relative_to(path) for path in data):
        raise RedhandError(f"{output} is part of a run's records", "Give -o another file.")


def _print(chunks: Iterator[str]) -> None:
    """As UTF-8 whatever the locale, so that a redirection gives the same file as -o."""
    sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
    sys.stdout.buffer.flush()
