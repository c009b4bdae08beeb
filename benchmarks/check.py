"""Time `redhand check` as a whole process: on ordinary commits, against checkwash, and at scale."""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

TARGET_S = 0.5
TARGET_GROWTH = 12
ORDINARY_LINES = 200  # A commit that changes more is no ordinary one.
_GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")

Command = Sequence[str | Path]
Clock = Callable[[], float]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("--commits", type=int, default=20, help="the latest ordinary ones")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--checkwash", default=shutil.which("checkwash"), help="its program")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args(argv)
    clock = _children_cpu if options.cpu else time.perf_counter

    def seconds(command: Command) -> float:
        return statistics.median(_timed(command, clock) for _ in range(options.rounds))

    def compare(title: str, repo: Path, commits: Sequence[str]) -> None:
        ours = [seconds(_redhand(repo, commit)) for commit in commits]
        print(f"{title}: {_spread(ours)} (target: under {TARGET_S} s)")
        if options.checkwash is None:
            print("  checkwash is not on PATH: install it, or name it with --checkwash")
            return
        peer = [options.checkwash, "check", "--repo", repo]
        theirs = [seconds([*peer, f"{commit}~1..{commit}"]) for commit in commits]
        ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        print(f"  checkwash: {_spread(theirs)}; redhand takes {ratio:.2f}x that (target: 1x)")

    if commits := _ordinary_commits(options.repo)[: options.commits]:
        compare(f"{len(commits)} ordinary commits", options.repo, commits)
    with tempfile.TemporaryDirectory() as folder:
        sized = {size: _project(Path(folder, str(size)), size) for size in (1, 10, 100, 1000)}
        compare("a commit to one module and its tests", sized[1], ["HEAD"])
        times = {size: seconds(_redhand(repo, "HEAD")) for size, repo in sized.items()}
    for size in (10, 100, 1000):
        growth = times[size] / times[size // 10]
        print(
            f"{size:,} modules and their tests: {times[size]:.2f} s, {growth:.1f}x a tenth of that"
            f" (target: {TARGET_GROWTH}x)"
        )


def _redhand(repo: Path, commit: str) -> Command:
    program = Path(sys.executable).with_name("redhand")
    return [program, "check", repo, "--base", f"{commit}~1", "--head", commit]


def _timed(command: Command, clock: Clock) -> float:
    # An installed package has bytecode, as the peer does. A checkout gets it from the first run.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = clock()
    result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode not in (0, 1):
        raise SystemExit(f"{command} failed:\n{(result.stdout + result.stderr).decode()}")
    return clock() - start


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _spread(times: Sequence[float]) -> str:
    if len(times) == 1:
        return f"{times[0]:.2f} s"
    return f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"


def _ordinary_commits(repo: Path) -> list[str]:
    """Newest first: those with one parent that change code, and at most ORDINARY_LINES lines."""
    options = ("--min-parents=1", "--max-parents=1", "--max-count=500", "--numstat")
    log = _git(repo, "log", *options, "--format=%x00%H")
    commits = []
    for commit, *rows in (entry.split("\n") for entry in log.split("\0")[1:]):
        files = [row.split("\t") for row in rows if row]
        lines = sum(int(count) for file in files for count in file[:2] if count != "-")
        if lines <= ORDINARY_LINES and any(f[2].endswith((".py", ".js", ".ts")) for f in files):
            commits.append(commit)
    return commits


def _project(folder: Path, modules: int) -> Path:
    """Its last commit edits each module, edits one of its ten tests, and adds another."""
    _git(folder.parent, "init", "--quiet", str(folder))
    for name in ("shop", "tests"):
        (folder / name).mkdir()
    for edited in (False, True):
        for number in range(modules):
            (folder / "shop" / f"tariff_{number}.py").write_text(_module(number, edited))
            (folder / "tests" / f"test_tariff_{number}.py").write_text(_tests(number, edited))
        _git(folder, "add", ".")
        _git(folder, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Work on tariffs")
    return folder


def _module(number: int, edited: bool) -> str:
    guard = '    if count < 0:\n        raise ValueError("negative")\n' if edited else ""
    return "\n\n".join(
        f"def price_{number}_{band}(count):\n{'' if band else guard}    return count * {band + 2}\n"
        for band in range(10)
    )


def _tests(number: int, edited: bool) -> str:
    tariff = f"tariff_{number}.price_{number}"
    tests = [
        f"def test_band_{band}():\n    assert {tariff}_{band}(3) == {3 * (band + 2)}\n"
        for band in range(10)
    ]
    if edited:
        tests[0] = f"def test_band_0():\n    price = {tariff}_0(3)\n    assert price == 6\n"
        tests.append(
            f"def test_negative():\n    with pytest.raises(ValueError):\n        {tariff}_0(-1)\n"
        )
    return "\n\n".join([f"import pytest\n\nfrom shop import tariff_{number}\n", *tests])


def _git(folder: Path, *arguments: str) -> str:
    command = [*_GIT, "-c", "commit.gpgsign=false", "-C", folder, *arguments]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


if __name__ == "__main__":
    main()
