"""`redhand sentinel replay`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from redhand.sentinel.cli import options
from redhand.sentinel.extras import require
from redhand.text import one_line

if TYPE_CHECKING:
    from redhand.sentinel.logs.replay import Ban, Replayed


@click.command(context_settings={"show_default": True})
@click.argument(
    "access_logs",
    metavar="ACCESS_LOG...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.detection
def replay(access_logs: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Show who `watch` would have banned in old access logs. Nothing is changed.

    Logs are in the combined format or JSON lines, plain or .gz. Several are merged by time.
    """
    require("sentinel")
    from redhand.sentinel.logs import replay as replaying

    with TemporaryDirectory(prefix="sentinel-") as scratch:
        settings = options.settings_of(given | {"data": Path(scratch)})
        result = replaying.replay(settings, list(dict.fromkeys(access_logs)))
    if as_json:
        click.echo(json.dumps(asdict(result), indent=2))
        return
    for line in _describe(result):
        click.echo(line)


def _describe(result: "Replayed") -> Iterator[str]:
    yield (
        f"Read {result.requests:,} requests, from {_time(result.first_at)} "
        f"to {_time(result.last_at)} UTC."
    )
    if result.unreadable:
        yield f"Skipped lines that are in neither format: {result.unreadable:,}."
    if result.out_of_order:
        yield f"Places where the log's time jumps backwards: {result.out_of_order:,}."
    if result.bans:
        yield f"Would have been banned: {len({ban.address for ban in result.bans})}"
    else:
        yield "Nobody would have been banned."
    for ban in result.bans:
        yield _row(ban, f"for {ban.duration_s / 60:.0f} min, {ban.refused:,} requests refused")
    if result.held:
        yield f"Would have waited for a person: {len({ban.address for ban in result.held})}"
    for ban in result.held:
        yield _row(ban, " ".join(ban.holds))
    for warning in result.warnings:
        yield one_line(f"Warning: {warning}")


def _row(ban: "Ban", outcome: str) -> str:
    agent = one_line(ban.user_agent)[:60]
    return f"  {_time(ban.at)}  {ban.address:<15}  {ban.reason}: {one_line(outcome)}  [{agent}]"


def _time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"
