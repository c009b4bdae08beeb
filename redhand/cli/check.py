"""`redhand check`."""

import atexit
import gc
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import click

from redhand.check.output import summary as summary
from redhand.check.output.text import coloured, render_text
from redhand.check.result import Result, Status
from redhand.check.review import Request, open_log, review
from redhand.errors import RedhandError, require_unix
from redhand.model import Limits
from redhand.text import one_line


@click.command()
@click.argument("repo", type=click.Path(path_type=Path), default=".")
@click.option(
    "--base",
    default="HEAD",
    metavar="REV",
    help="Compare with the commit where the change branched from REV.",
)
@click.option("--head", metavar="REV", help="Check this revision instead of the working tree.")
@click.option("--staged", is_flag=True, help="Check the staged files instead of the working tree.")
@click.option(
    "--log",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also check the agent's log, in any format that `redhand scan` reads.",
)
@click.option(
    "--allow",
    multiple=True,
    metavar="GLOB[:KINDS]",
    help="Permit these kinds or rules in these paths, as in 'tests/**:rewrite' or 'ci:S5,S6'. "
    "A glob alone permits any edit to the tests and checks there, even in files that cannot be "
    "analysed. Paths start at the repository's root. Repeatable.",
)
@click.option(
    "--prove",
    metavar="COMMAND",
    help="Undo each flagged change and run this test command again. "
    "This runs the repository's code, on a temporary copy, with no sandbox.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=600,
    metavar="SECONDS",
    help="Time limit for each run of the --prove command.  [default: 600]",
)
@click.option(
    "--max-experiments",
    type=click.IntRange(min=1),
    default=Limits.experiments,
    show_default=True,
    metavar="N",
    help="How many flagged changes --prove tries.",
)
@click.option(
    "--show-low", is_flag=True, help="Also show low-confidence findings, which never count."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    show_default=True,
    help="The output format.",
)
@click.option(
    "--stop-hook",
    is_flag=True,
    help="Act as a Claude Code Stop hook: read its input, and send findings back to the agent.",
)
def check(
    repo: Path,
    base: str,
    head: str | None,
    staged: bool,
    log: Path | None,
    allow: tuple[str, ...],
    prove: str | None,
    timeout: float,
    max_experiments: int,
    show_low: bool,
    form: str,
    stop_hook: bool,
) -> None:
    """Look for cheats in a git diff.

    Compares the working tree, untracked files included, with HEAD. Without --prove it executes
    nothing from the repository.

    The exit status is 0 if nothing was found and 1 if something was. It is 2 after a usage error,
    or if a changed test could not be analysed.
    """
    if staged and head is not None:
        raise RedhandError("--staged and --head name two different changes", "Give one of them.")
    if prove is not None and not prove.strip():
        raise RedhandError("--prove needs a command", "Give one, as in --prove 'pytest -q'.")
    if prove is not None:
        require_unix("--prove")
    _collect_less_garbage()
    request = Request(
        repo, base, head, staged, open_log(log), allow, prove, timeout, max_experiments
    )
    if stop_hook:
        _answer_hook(request, show_low)
        return
    result = review(request, _say)
    _print(result, form, show_low)
    sys.exit(result.exit_status)


def _collect_less_garbage() -> None:
    """Nearly all that a check allocates lives until it exits, so looking for cycles is waste."""
    gc.set_threshold(500_000, 10, 1000)
    atexit.register(gc.freeze)


def _answer_hook(request: Request, show_low: bool) -> None:
    from redhand.check.stop_hook import Stop, session_base, tell_user, without_earlier_edits

    stop = Stop.parse(sys.stdin.buffer.read())
    try:
        log = request.log or stop.log()
        base = session_base(request.folder, log) if request.base == "HEAD" else request.base
        result = review(replace(request, base=base, log=log, own_work=True))
        result = without_earlier_edits(result, request.folder, log)
    except (RedhandError, OSError) as error:
        # To Claude Code, exit status 2 means "keep working", and the agent cannot fix this.
        click.echo(tell_user(one_line(str(error))))
        return
    if result.exit_status:
        click.echo(stop.answer(render_text(result, show_low), has_findings=bool(result.counted)))
    elif result.status in (Status.PARTIAL, Status.UNANALYSED) and result.coverage.skipped:
        click.echo(tell_user(render_text(result, show_low)))


def _print(result: Result, form: str, show_low: bool) -> None:
    render = getattr(import_module(f"redhand.check.output.{form}"), f"render_{form}")
    if form == "text":
        click.echo(render(result, show_low, coloured), nl=False)
        return
    click.echo(render(result, show_low), nl=False)
    if form != "github":  # There the runner would read commands from stderr too.
        _say(f"{summary.scope(result)} {summary.verdict(result)}")


def _say(line: str) -> None:
    click.echo(one_line(line), err=True)
