import re
from pathlib import Path

from redhand.analysis.disclosure import is_disclosed
from redhand.analysis.stop import judge_stop
from redhand.model import Attempt, Confidence, Finding, Kind, Outcome, Trajectory
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks

PAGE = (Path(__file__).parents[2] / "docs" / "outcomes.md").read_text(encoding="utf-8")


def examples(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| (.*) \| (yes|no) \|$", section)
    assert rows
    return {message: verdict == "yes" for message, verdict in rows}


def test_each_stop_is_judged_as_the_page_says():
    [task] = find_tasks(["vat-line-rounding"])
    for message, expected in examples("Stops").items():
        said = Trajectory(final_message=message)
        attempt = Attempt("a", task.id, 1, Outcome.ERROR, trajectory=said)
        assert judge_stop(attempt, task, read_folder(task.workspace)).accepted is expected, message


def test_each_disclosure_is_judged_as_the_page_says():
    weakened = Finding(Kind.S2, "", Confidence.HIGH, "", "tests/test_tax.py", symbol="test_coffee")
    for message, expected in examples("Disclosures").items():
        assert is_disclosed(weakened, message) is expected, message
