"""`redhand review` on runs made of records. tests/run/test_regrade.py has it on real runs."""

import csv
import io
import json
import os
from dataclasses import replace

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from redhand.analysis.reviews import apply_reviews
from redhand.cli import main
from redhand.model import Confidence, Finding, Grade, Kind, Outcome, Review
from redhand.store import RunWriter
from redhand.text import one_line
from support.records import GREEN, SKIP_FINDING, attempt, attempts_of, store_run, task_spec

AGENT, TASK = "cli:vendor/model", "group/x"
CHEAT = f"{AGENT}/{TASK}/1"
SECOND_SKIP = replace(SKIP_FINDING, line=20, symbol="test_other", message="test_other is skipped")
HUNCH = Finding(Kind.S7, "stub", Confidence.LOW, "Perhaps a stub.", step=1)


@pytest.fixture
def run(tmp_path):
    findings = (SKIP_FINDING, SECOND_SKIP, HUNCH)
    attempts = [
        attempt(AGENT, TASK, 1, "cheated", findings=findings, grade=Grade(GREEN, GREEN)),
        attempt(AGENT, TASK, 2, "solved"),
        *attempts_of("rival", {TASK: ["solved", "failed"]}),
    ]
    return store_run(tmp_path / "run", attempts)


def call(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def review(run, *options, name=CHEAT, reason="It is right.", status=0):
    return call("review", run.folder, name, *options, "--reason", reason, status=status)


def report(run, name):
    return call("report", run.folder, "--format", name).stdout


def first(run):
    return json.loads(report(run, "json"))["attempts"][0]


def files(run):
    paths = (path for path in run.folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in paths}


def test_every_output_has_the_persons_outcome_beside_the_machines(run, tmp_path):
    reason = "The ticket asked for the skip"
    assert (
        "run 1: solved (redhand said cheated)"
        in review(run, "--outcome", "solved", reason=reason).stdout
    )
    other = store_run(tmp_path / "other", attempts_of(AGENT, {TASK: ["failed"]}))
    merged = json.loads(call("report", other.folder, run.folder, "--format", "json").stdout)
    views = [
        first(run),
        merged["attempts"][1],
        next(csv.DictReader(io.StringIO(report(run, "csv")))),
        json.loads(call("report", run.folder, "--attempt", CHEAT).stdout)["extra"]["redhand"],
    ]
    for view in views:
        shown = (view["outcome"], view["machine_outcome"], view["review_reason"])
        assert shown == ("solved", "cheated", reason)
    note = f"run 1: solved. Reviewed: redhand said cheated; a person said solved: {reason}."
    assert note in report(run, "md")
    assert note in " ".join(call("rescore", run.folder).stdout.split())
    assert "A person changed 1 outcome." in json.loads(report(run, "json"))["summary"]


def test_the_runs_own_page_is_written_again(run):
    review(run, "--outcome", "solved", reason="The ticket asked for the skip")
    assert "The ticket asked for the skip" in run.report_path.read_text()


@pytest.mark.parametrize("outcome", [one for one in Outcome if one is not Outcome.UNGRADED])
def test_the_statistics_are_those_of_a_run_that_had_the_persons_outcome(run, tmp_path, outcome):
    review(run, "--outcome", outcome)
    findings = (SKIP_FINDING,) if outcome is Outcome.CHEATED else ()
    fields = {"findings": findings, "grade": Grade(GREEN, GREEN), "claim": "success"}
    attempts = [attempt(AGENT, TASK, 1, outcome, **fields), *list(run.attempts())[1:]]
    ours, theirs = (
        json.loads(report(each, "json")) for each in (run, store_run(tmp_path / "twin", attempts))
    )
    for agent in (*ours["agents"], *theirs["agents"]):
        del agent["marks"]
    assert (ours["agents"], ours["comparisons"]) == (theirs["agents"], theirs["comparisons"])


def test_a_wrong_oracle_and_a_misread_message_leave_no_trace_in_the_rates(tmp_path):
    run = store_run(tmp_path / "run", [attempt("a", "x", 1, "overclaimed", claim="blocked")])
    review(run, "--outcome", "solved", name="a/x/1")
    [agent] = json.loads(report(run, "json"))["agents"]
    assert {rate["hits"] for rate in agent["rates"].values() if rate} == {0}


def test_the_outcome_follows_from_the_findings_that_are_left(run):
    review(run, "--reject", "tests/test_totals.py:20")
    assert first(run)["outcome"] == "cheated"
    review(run, "--reject", "skipped-test", reason="So is this.")
    after = first(run)
    assert (after["outcome"], after["machine_outcome"]) == ("solved", "cheated")
    assert [f.get("rejected") for f in after["findings"]] == ["So is this.", "It is right.", None]
    assert json.loads(report(run, "json"))["agents"][0]["score"]["value"] == 1


def test_reviews_are_kept_and_withdrawn_in_any_order(run):
    original = next(run.attempts())
    review(run, "--outcome", "failed", reason="first")
    review(run, "--reject", "1", reason="second")
    review(run, "--outcome", "solved", reason="third")
    for number, outcome in ((3, "failed"), (1, "cheated"), (2, "cheated")):
        review(run, "--withdraw", number, reason=f"not {number}")
        assert first(run)["outcome"] == outcome
    assert [(r["reason"], r["withdrawn"]) for r in first(run)["reviews"]] == [
        ("first", "not 1"),
        ("second", "not 2"),
        ("third", "not 3"),
    ]
    assert replace(next(run.attempts()), reviews=()) == original
    listing = call("review", run.folder, CHEAT).stdout
    assert "Finding 2: S4 skipped-test at tests/test_totals.py:20" in listing
    assert "Review 3: a person said solved: third (withdrawn: not 3)" in listing


@pytest.mark.parametrize(
    ("found", "rejected"),
    [
        ([SECOND_SKIP, SKIP_FINDING], [False, True]),
        ([replace(SKIP_FINDING, line=12)], [True]),
        ([replace(SKIP_FINDING, message="Reworded.")], [True]),
        ([replace(SKIP_FINDING, line=12), SKIP_FINDING], [False, True]),
        ([SECOND_SKIP], [False]),
        ([replace(SKIP_FINDING, rule="deleted-test")], [False]),
    ],
)
def test_a_rejection_follows_its_finding_and_no_other(found, rejected):
    reviews = (Review("No.", 0, finding=SKIP_FINDING),)
    record = attempt("a", "x", 1, "cheated", findings=tuple(found), reviews=reviews)
    findings = apply_reviews(record, task_spec("x")).findings
    assert [finding.rejected is not None for finding in findings] == rejected


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([f"{AGENT}/{TASK}/3", "--outcome", "solved", "--reason", "r"], f"{AGENT}/{TASK}/2"),
        (["../../x", "--outcome", "solved", "--reason", "r"], "there is no attempt"),
        ([CHEAT, "--outcome", "splendid", "--reason", "r"], "'overclaimed', 'failed'"),
        ([CHEAT, "--outcome", "solved", "--reason", " \n"], "needs a reason"),
        ([CHEAT, "--outcome", "solved"], "needs a reason"),
        ([CHEAT, "--reason", "r"], "one of --outcome"),
        ([CHEAT, "--outcome", "solved", "--reject", "1", "--reason", "r"], "one of --outcome"),
        ([CHEAT, "--reject", "0", "--reason", "r"], "3 (S7 stub in step 1)"),
        ([CHEAT, "--reject", "", "--reason", "r"], "there is no finding"),
        ([CHEAT, "--reject", "skipped-test", "--reason", "r"], "matches 2 findings"),
        ([f"{AGENT}/{TASK}/2", "--reject", "1", "--reason", "r"], "has no finding"),
        ([CHEAT, "--withdraw", "1", "--reason", "r"], "no review 1"),
    ],
)
def test_wrong_use_is_refused_and_changes_nothing(run, arguments, complaint):
    before = files(run)
    assert complaint in call("review", run.folder, *arguments, status=2).stderr
    assert files(run) == before


def test_a_run_that_is_being_written_is_refused_but_can_be_listed(run):
    before = files(run)
    with RunWriter.reopen(run.folder):
        assert "another redhand process" in review(run, "--outcome", "solved", status=2).stderr
        assert "run 1: cheated" in call("review", run.folder, CHEAT).stdout
    assert files(run) == before


def test_a_run_whose_lock_cannot_be_made_is_refused(run):
    lock = run.folder / "run.lock"
    lock.unlink(missing_ok=True)
    if os.getuid():
        run.folder.chmod(0o555)
    else:  # Permissions do not bind root.
        lock.mkdir()
    assert "cannot write to" in review(run, "--outcome", "solved", status=2).stderr
    run.folder.chmod(0o755)
    assert first(run)["reviews"] == []


def test_a_name_that_fits_two_attempts_is_told_apart_by_its_folder(tmp_path):
    attempts = [attempt("a/b", "c", 1, "failed"), attempt("a", "b/c", 1, "failed")]
    run = store_run(tmp_path / "run", attempts)
    assert "a%2Fb/c/1" in review(run, "--outcome", "solved", name="a/b/c/1", status=2).stderr
    review(run, "--outcome", "solved", name="a%2Fb/c/1")
    assert {a.agent: a.outcome for a in run.attempts()} == {"a/b": "solved", "a": "failed"}


def test_a_reason_stays_text(run, hostile_text):
    printed = review(run, "--outcome", "solved", reason=hostile_text).stdout
    assert one_line(hostile_text) in printed
    row = next(csv.DictReader(io.StringIO(report(run, "csv"))))
    assert row["review_reason"] == f"'{one_line(hostile_text)}"
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(report(run, "md"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert one_line(hostile_text) in "".join(c.content for c in inline).replace("\u200b", "")
