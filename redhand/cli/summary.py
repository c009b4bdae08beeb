"""The end of every command that changes a run: its page, its leaderboard and where to look."""

import click
from rich.console import Console

from redhand.store import StoredRun
from redhand.text import one_line


def publish(run: StoredRun) -> None:
    # SciPy is slow to load, and nobody should wait for it before the first attempt starts.
    from redhand.report.build import build_report
    from redhand.report.html import write_html
    from redhand.report.terminal import print_leaderboard

    report = build_report([run])
    write_html(report, run.report_path)
    print_leaderboard(report, Console())
    click.echo(f"\nReport: {one_line(str(run.report_path.resolve()))}")
