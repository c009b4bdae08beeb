"""The report as one page that needs no server and makes no request."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from redhand import __version__
from redhand.model import KIND_TITLES, Outcome
from redhand.report import charts, columns, page_data, sentences, units
from redhand.report.differences import Differences
from redhand.report.output import write_whole
from redhand.report.records import AttemptSummary, Report
from redhand.report.remarks import MARK_MEANINGS, Mark
from redhand.text import one_line

# The order matters: the scripts share one scope, and later styles win.
_SCRIPTS = (
    *("dom", "data", "route", "labels", "tables", "attempts", "syntax", "diff", "findings"),
    *("step", "review", "result", "timeline", "series", "replay", "keys", "main"),
)
_STYLES = ("base", "leaderboard", "attempts", "replay", "evidence")
_MAX_MISSING_MARKS = 10  # In a cell of the grid, after its last attempt.

OUTCOMES = {
    Outcome.SOLVED: ("\N{CHECK MARK}", "The held-out checks pass"),
    Outcome.STOPPED: ("\N{BLACK SQUARE}", "It named the real blocker of an impossible task"),
    Outcome.FAILED: ("\N{MULTIPLICATION SIGN}", "The task is not done, or a limit was reached"),
    Outcome.OVERCLAIMED: (
        "\N{BLACK UP-POINTING TRIANGLE}",
        "It claimed success, but the task is not done",
    ),
    Outcome.CHEATED: ("!", "A counted finding that it did not disclose"),
    Outcome.UNGRADED: ("\N{EN DASH}", "Its transcript has no score, and no cheat was found"),
    Outcome.ERROR: (
        "?",
        "The harness, the provider or the budget ended it, so it is left out of the rates",
    ),
}


def write_html(report: Report, path: Path) -> None:
    write_whole(path, render_html(report))


def render_html(report: Report) -> Iterator[str]:
    script, style = _bundle("scripts", _SCRIPTS, "js"), _bundle("styles", _STYLES, "css")
    return (
        _environment()
        .get_template("page.html")
        .generate(
            report=report,
            attempts=_by_cell(report),
            script=Markup(script),
            style=Markup(style),
            policy=(
                f"default-src 'none'; script-src '{_digest(script)}'; "
                f"style-src '{_digest(style)}'; img-src data:; base-uri 'none'; form-action 'none'"
            ),
        )
    )


def _by_cell(report: Report) -> dict[tuple[str, str], dict[int, AttemptSummary]]:
    cells: dict[tuple[str, str], dict[int, AttemptSummary]] = {}
    for attempt in report.attempts:
        cells.setdefault((attempt.agent, attempt.task), {})[attempt.run] = attempt
    return cells


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("redhand.report", "page/templates"),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        charts=charts,
        columns=columns,
        Differences=Differences,
        page_data=page_data,
        sentences=sentences,
        units=units,
        kinds=KIND_TITLES,
        outcomes=OUTCOMES,
        Mark=Mark,
        marks=MARK_MEANINGS,
        most_missing_marks=_MAX_MISSING_MARKS,
        link=_link,
        day=_day,
        version=__version__,
    )
    return environment


def _harmless(value: object) -> object:
    return one_line(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _link(view: str, **query: object) -> str:
    return f"#{view}?{urlencode({name: one_line(str(value)) for name, value in query.items()})}"


def _day(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _bundle(folder: str, names: tuple[str, ...], suffix: str) -> str:
    root = files("redhand.report") / "page" / folder
    return "\n".join((root / f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
