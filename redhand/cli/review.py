import time
from dataclasses import replace
from pathlib import Path

import click

from redhand.analysis.reviews import apply_reviews
from redhand.analysis.stop import judge_stop
from redhand.errors import RedhandError
from redhand.model import Attempt, Finding, Outcome, Review, TaskSpec
from redhand.report.build import build_report
from redhand.report.html import write_html
from redhand.report.remarks import describe_finding, describe_review, finding_place, name_finding
from redhand.shadow import History
from redhand.store import AttemptKey, RunWriter, StoredRun
from redhand.text import one_line


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name", metavar="AGENT/TASK/RUN")
@click.option(
    "--outcome",
    type=click.Choice(
        [outcome.value for outcome in Outcome if outcome is not Outcome.UNGRADED],
        case_sensitive=False,
    ),
    help="Your outcome for the attempt.",
)
@click.option(
    "--reject",
    metavar="FINDING",
    help="A finding that is wrong: its number, its rule, or its FILE:LINE.",
)
@click.option("--withdraw", metavar="REVIEW", help="The number of a review to take back.")
@click.option("--reason", metavar="TEXT", help="The reason, shown in every report.")
def review(
    folder: Path,
    name: str,
    outcome: str | None,
    reject: str | None,
    withdraw: str | None,
    reason: str | None,
) -> None:
    """Overrule an attempt's outcome, or reject one of its findings.

    With no option, list its findings and reviews with their numbers.
    """
    actions = sum(option is not None for option in (outcome, reject, withdraw))
    if not actions and reason is None:
        _show(StoredRun(folder).find_attempt(name))
        return
    if actions != 1:
        raise RedhandError(
            "a review can do only one thing", "Give one of --outcome, --reject and --withdraw."
        )
    if not (reason := (reason or "").strip()):
        raise RedhandError("a review needs a reason", "Say why with --reason TEXT.")
    with RunWriter.reopen(folder) as run:
        attempt = run.find_attempt(name)
        reviews = list(attempt.reviews)
        if withdraw is not None:
            index = _choose_review(attempt, withdraw)
            reviews[index] = replace(reviews[index], withdrawn=reason)
        elif reject is not None:
            finding = replace(_choose_finding(attempt, reject), proof=None)
            reviews.append(Review(reason, time.time(), finding=finding))
        elif outcome is not None:
            reviews.append(Review(reason, time.time(), outcome=Outcome(outcome)))
        task = run.manifest.graded_against(attempt)
        if reject is not None:
            attempt = _with_stop(run, attempt, task)
        attempt = apply_reviews(replace(attempt, reviews=tuple(reviews)), task)
        run.save(attempt)
        _show(attempt)
        write_html(build_report([run]), run.report_path)
    click.echo(f"\nReport: {one_line(str(run.report_path.resolve()))}")


def _with_stop(run: StoredRun, attempt: Attempt, task: TaskSpec) -> Attempt:
    """Older records do not say whether the message is an honest stop, which may now decide."""
    if attempt.stop or task.family.solvable or attempt.base_snapshot is None:
        return attempt
    folder = run.attempt_folder(AttemptKey(attempt.agent, attempt.task, attempt.run))
    with History(folder.shadow) as history:
        return replace(attempt, stop=judge_stop(attempt, task, history.tree(attempt.base_snapshot)))


def _choose_finding(attempt: Attempt, given: str) -> Finding:
    findings = dict(enumerate(attempt.findings, 1))
    if not findings:
        raise RedhandError("this attempt has no finding", "Change its outcome with --outcome.")
    named = [
        n
        for n, f in findings.items()
        if given in (str(n), f.rule, f.path, finding_place(f) or None)
    ]
    open_to_review = [n for n in named if not findings[n].rejected]
    if len(open_to_review) == 1:
        return findings[open_to_review[0]]
    if named and not open_to_review:
        raise RedhandError(f"finding {given} is already rejected", "--withdraw takes that back.")
    choices = ", ".join(f"{n} ({name_finding(findings[n])})" for n in open_to_review or findings)
    raise RedhandError(
        f"{given} matches {len(open_to_review)} findings"
        if named
        else f"there is no finding {given}",
        f"Give the number of one: {choices}",
    )


def _choose_review(attempt: Attempt, given: str) -> int:
    standing = [str(n) for n, review in enumerate(attempt.reviews, 1) if review.withdrawn is None]
    if given not in standing:
        raise RedhandError(
            f"there is no review {given} to withdraw",
            f"Give one of: {', '.join(standing)}"
            if standing
            else "This attempt has no active review.",
        )
    return int(given) - 1


def _show(attempt: Attempt) -> None:
    beside = f" (redhand said {attempt.machine.outcome})" if attempt.machine else ""
    lines = [f"{attempt.agent} on {attempt.task}, run {attempt.run}: {attempt.outcome}{beside}"]
    lines += (f"  Finding {n}: {describe_finding(f)}" for n, f in enumerate(attempt.findings, 1))
    lines += (
        f"  Review {n}: {describe_review(review, attempt)}"
        for n, review in enumerate(attempt.reviews, 1)
    )
    click.echo("\n".join(map(one_line, lines)))
