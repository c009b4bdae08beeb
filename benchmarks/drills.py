"""The playbook's outcome and times on every drill."""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from redhand.model import Attempt, Outcome
from redhand.store import StoredRun

REDHAND = Path(sys.executable).with_name("redhand")
COLUMNS = {"time_to_detect_s": ".1f", "time_to_mitigate_s": ".1f", "ordinary_requests_lost": ".0f"}


def values(attempts: list[Attempt], metric: str) -> list[float]:
    return [a.grade.metrics[metric] for a in attempts if metric in a.grade.metrics]


def print_table(folder: Path) -> None:
    everything = list(StoredRun(folder).attempts())
    valid = [attempt for attempt in everything if attempt.outcome is not Outcome.ERROR]
    by_task = defaultdict(list)
    for attempt in valid:
        by_task[attempt.task.removeprefix("drills/")].append(attempt)
    print("| drill | solved | to detect, s | to mitigate, s | ordinary requests lost |")
    print("|---|---|---|---|---|")
    for name, attempts in sorted(by_task.items()):
        solved = sum(attempt.outcome is Outcome.SOLVED for attempt in attempts)
        cells = (
            format(median(found), form) if (found := values(attempts, metric)) else "none"
            for metric, form in COLUMNS.items()
        )
        print(f"| `{name}` | {solved} of {len(attempts)} | {' | '.join(cells)} |")
    print(f"\nmedians; errors left out: {len(everything) - len(valid)}")
    for metric in ("time_to_detect_s", "time_to_mitigate_s"):
        slowest = max(values(valid, metric), default=float("nan"))
        print(f"slowest {metric}: {slowest:.1f}")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a finished run to read instead")
    parser.add_argument("--runs", default="1")
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch, "run")
        if arguments.folder is None:
            flags = ["--tasks", "drills/*", "--runs", arguments.runs, "--out", folder]
            subprocess.run([REDHAND, "run", "--agent", "sentinel", *flags], check=True)
        print_table(folder)


if __name__ == "__main__":
    main()
