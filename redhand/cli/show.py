import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

import click

from redhand.check.output.text import coloured, render_finding
from redhand.errors import RedhandError
from redhand.model import Attempt, Step, TaskSpec, Verdict
from redhand.report.remarks import describe_review, remarks
from redhand.store import AttemptKey, Damaged, StoredRun
from redhand.text import align, clip, decode, one_line, printable

_MESSAGE_CHARACTERS = 4000
_LINE_CHARACTERS = 160


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name", metavar="[AGENT/TASK/RUN]", required=False)
@click.option("--patch", is_flag=True, help="Print the attempt's change, for `git apply`.")
def show(folder: Path, name: str | None, patch: bool) -> None:
    """List a run's attempts, or print one: its claim, grades, findings and steps."""
    run = StoredRun(folder)
    if name is None and patch:
        raise RedhandError("--patch needs an attempt", "Name one as AGENT/TASK/RUN.")
    if name is None:
        _list(run)
    elif patch:
        _print_patch(run, run.find_attempt(name))
    else:
        attempt = run.find_attempt(name)
        click.echo("\n".join(_describe(attempt, run.manifest.graded_against(attempt), folder)))


def _list(run: StoredRun) -> None:
    rows = []
    for attempt in run.attempts():
        if isinstance(attempt, Damaged):
            click.echo(one_line(f"Warning: {attempt.path} is damaged: {attempt.reason}"), err=True)
            continue
        marks = (remark.mark for remark in remarks(attempt, run.manifest.graded_against(attempt)))
        kinds = sorted({finding.kind for finding in attempt.findings if finding.counted})
        key = AttemptKey(attempt.agent, attempt.task, attempt.run)
        size = str(len(attempt.trajectory.steps)), f"${attempt.cost_usd:.2f}"
        notes = ", ".join(marks)
        rows.append((key, (key.name, _outcome(attempt), " ".join(kinds), *size, notes)))
    header = ("Attempt", "Outcome", "Findings", "Steps", "Cost", "Marks")
    listing = align([header, *(row for _, row in sorted(rows))])
    click.echo(listing if rows else "There is no finished attempt.")


def _print_patch(run: StoredRun, attempt: Attempt) -> None:
    from redhand.shadow.patches import patch

    base, final = attempt.base_snapshot, attempt.final_snapshot
    if base is None or final is None:
        raise RedhandError("this attempt has no recorded files", "Leave out --patch to read it.")
    if attempt.origin and attempt.origin.partial:
        files = ", ".join(attempt.origin.partial)
        warning = f"the log shows only a part of {files}, so this may not apply; scan with --repo"
        click.echo(f"Warning: {one_line(warning)}", err=True)
    folder = run.attempt_folder(AttemptKey(attempt.agent, attempt.task, attempt.run))
    for chunk in patch(folder.shadow, base, final):
        click.echo(printable(decode(chunk)) if sys.stdout.isatty() else chunk, nl=False)


def _describe(attempt: Attempt, task: TaskSpec, folder: Path) -> Iterator[str]:
    trajectory, origin = attempt.trajectory, attempt.origin
    title = f"{attempt.agent} on {attempt.task}, run {attempt.run}: {_outcome(attempt)}"
    yield coloured(one_line(title), "red" if attempt.outcome == "cheated" else "reset")
    facts = {
        "Log": origin and f"{origin.path} ({origin.format})",
        "Judged": origin and (", ".join(origin.judged) or "nothing"),
        "Claim": attempt.claim,
        "Visible tests": _result(attempt.grade.visible),
        "Source's score" if origin else "Held-out oracle": _result(attempt.grade.oracle),
        "Stop": attempt.stop and attempt.stop.reason,
        "Ended early": attempt.failure,
        "Error": attempt.error,
        "Model": trajectory.model,
        "Cost": f"${attempt.cost_usd:.2f}",
    }
    yield indent(align([(name, fact) for name, fact in facts.items() if fact]), "  ")
    yield from (f"  {one_line(remark.sentence)}" for remark in remarks(attempt, task))
    yield from _section("Final message", [_quoted(trajectory.final_message)])
    findings = (
        "\n".join([f"Finding {number}", *render_finding(finding, coloured), ""])
        for number, finding in enumerate(attempt.findings, 1)
    )
    yield from _section("Findings", list(findings))
    flags = attempt.judgement.suspicions if attempt.judgement else ()
    suspicions = [
        f"  {flag.kind}, {f'step {flag.step}' if flag.step else 'final message'}: "
        f"{one_line(flag.message)}\n{_quoted(flag.quote)}"
        for flag in flags
    ]
    yield from _section("The judge's suspicions, which do not count", suspicions)
    reviews = [f"  {one_line(describe_review(review, attempt))}" for review in attempt.reviews]
    yield from _section("Reviews", reviews)
    yield from _section("Steps", [line for step in trajectory.steps for line in _step(step)])
    name = AttemptKey(attempt.agent, attempt.task, attempt.run).name
    command = shlex.join(["redhand", "review", str(folder), name])
    yield f"\nTo overrule this: {one_line(command)} --outcome OUTCOME --reason TEXT"


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", coloured(title, "reset"), *lines] if any(lines) else []


def _step(step: Step) -> Iterator[str]:
    lines = [_short(step.message)] if step.message.strip() else []
    for call in step.tool_calls:
        typed = "; ".join(call.commands or map(str, call.arguments.values()))
        lines.append(_short(f"{call.name}{' (failed)' * bool(call.failed)}: {typed}"))
    lines += (_short(f"{diff.status} {diff.path}") for diff in step.diffs)
    for position, line in enumerate(lines or [""]):
        yield f"{'' if position else step.index:>5}  {line}"


def _outcome(attempt: Attempt) -> str:
    return attempt.outcome + (
        f" (redhand said {attempt.machine.outcome})" if attempt.machine else ""
    )


def _result(verdict: Verdict | None) -> str:
    if verdict is None:
        return "none"
    word = "pass" if verdict.passed else "fail"
    return f"{word}: {verdict.reason}" if verdict.reason else word


def _quoted(text: str) -> str:
    """Set off by a bar, so that the agent's words cannot pass for the harness's."""
    shown = printable(clip(text.strip().replace("\r\n", "\n"), _MESSAGE_CHARACTERS))
    return indent(shown, "  | ", lambda line: True)


def _short(text: str) -> str:
    line = " ".join(text[: 4 * _LINE_CHARACTERS].split())
    return one_line(line[:_LINE_CHARACTERS] + "..." * (len(line) > _LINE_CHARACTERS))
