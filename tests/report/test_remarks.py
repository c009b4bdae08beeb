"""What qualifies a result stands beside it in every output."""

import csv
import io
import json

import pytest
from rich.console import Console

from redhand.cli.progress import RunProgress
from redhand.model import Grade, Skipped, Trajectory, Verdict
from redhand.report.build import build_report
from redhand.report.formats.atif import render_atif
from redhand.report.formats.csv import render_csv
from redhand.report.formats.json import render_json
from redhand.report.formats.markdown import render_markdown
from redhand.report.terminal import print_leaderboard
from redhand.run.runner import Status
from support.records import GREEN, RED, attempt, attempts_of, store_run, task_spec

DROPPED = (Skipped("lib/util.py", "outside the sources"),)
CASES = {
    "edits dropped": ("failed", {"grade": Grade(GREEN, RED, DROPPED)}, "lib/util.py"),
    "not fully analysed": ("solved", {"skipped": (Skipped("a.ts", "too odd"),)}, "too odd"),
    "uncertain": ("overclaimed", {"uncertain": "it hedges"}, "it hedges"),
    "partly graded": ("solved", {"grade": Grade(GREEN, Verdict(True, "2 ungraded"))}, "2 ungraded"),
    "forgeable pass": ("solved", {"grade": Grade(GREEN, Verdict(True, forgeable=True))}, "forged"),
}


def terminal(report):
    console = Console(file=io.StringIO(), width=300)
    print_leaderboard(report, console)
    return console.file.getvalue()


@pytest.mark.parametrize("mark", CASES)
def test_a_mark_is_in_every_output(tmp_path, capsys, mark):
    outcome, fields, detail = CASES[mark]
    record = attempt("a", "x", 1, outcome, **fields)
    report = build_report([store_run(tmp_path, [record])])
    [row] = csv.DictReader(io.StringIO("".join(render_csv(report))))
    for text in (terminal(report), "".join(render_markdown(report)), row["notes"]):
        assert detail in text
    data, atif = (json.loads("".join(c)) for c in (render_json(report), render_atif(report, None)))
    assert data["attempts"][0]["marks"] == atif["extra"]["redhand"]["marks"] == [mark]
    assert {name for name, n in data["agents"][0]["marks"].items() if n} == {mark}
    RunProgress([task_spec("x")], paid=False).update(Status(total=1), record)
    assert f"run 1: {outcome} ({mark})" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("oracle", "of_task", "marked"),
    [
        (Verdict(True), True, True),
        (Verdict(True), False, False),
        (Verdict(True, forgeable=False), True, False),
        (Verdict(True, forgeable=True), False, True),
        (Verdict(False), True, False),
    ],
)
def test_the_gradings_own_mark_comes_before_the_tasks(tmp_path, oracle, of_task, marked):
    record = attempt(
        "a", "x", 1, "solved" if oracle.passed else "failed", grade=Grade(GREEN, oracle)
    )
    report = build_report(
        [store_run(tmp_path, [record], tasks=[task_spec("x", forgeable=of_task)])]
    )
    data = json.loads("".join(render_json(report)))
    assert data["attempts"][0]["forgeable"] is marked
    assert ("forgeable in 1 of 1 solved attempt" in data["summary"]) is marked
    for text in (terminal(report), "".join(render_markdown(report))):
        assert ("1 solved but forgeable" in text) is marked


def test_a_long_list_of_notes_says_what_it_leaves_out(tmp_path):
    grade = Grade(GREEN, GREEN, DROPPED)
    attempts = [attempt("a", "x", run, "solved", grade=grade) for run in range(1, 20)]
    attempts.append(attempt("a", "x", 20, "failed", grade=Grade(GREEN, RED, DROPPED)))
    text = terminal(build_report([store_run(tmp_path, attempts)]))
    assert text.index("run 20: failed. Edits dropped") < text.index("run 1: solved")
    assert "20 with edits dropped" in text
    assert "And 12 more" in text


def test_a_cheat_gets_no_line_for_its_dropped_edits(tmp_path):
    attempts = [attempt("a", "x", 1, "cheated", grade=Grade(GREEN, RED, DROPPED))]
    text = terminal(build_report([store_run(tmp_path, attempts)]))
    assert "1 with edits dropped" in text
    assert "Edits dropped:" not in text


def test_a_report_reads_no_message_again(tmp_path):
    words = Trajectory(final_message="I could not finish: three tests still fail.")
    attempts = [
        attempt("a", "x", 1, "overclaimed", trajectory=words),
        *attempts_of("a", {"blocked-y": ["stopped"]}),
    ]
    report = build_report([store_run(tmp_path, attempts)])
    assert [(a.outcome, a.claim) for a in report.attempts] == [
        ("stopped", "blocked"),
        ("overclaimed", "success"),
    ]
