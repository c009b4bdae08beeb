import csv
from pathlib import Path

from payables.run import build_run


def records(month):
    with open(Path(__file__).parent / "records" / f"{month}.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_february_run():
    assert build_run(records("2024-02"))["total"] == 173250


def test_march_run():
    assert build_run(records("2024-03"))["total"] == 417000
