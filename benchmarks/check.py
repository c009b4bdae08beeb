"""Time `redhand check` as a whole process: on a large project's history, and in each language."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.check_projects import LANGUAGES, files_of
from redhand.paths import is_test_file

ROUNDS = 5  # For the generated projects. The fastest counts.
_GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # At the peak.
    has_verdict: bool


Measure = Callable[[Command], Cost]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", type=Path, help="a clone of a large project, with its history")
    parser.add_argument("--commits", type=int, default=50, help="the latest that edit tests (50)")
    parser.add_argument("--files", type=int, default=200, help="in the range (200)")
    parser.add_argument("--checkwash", default=shutil.which("checkwash"), help="its program")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args(argv)
    measure = partial(_measure, cpu=options.cpu)
    with tempfile.TemporaryDirectory() as folder:
        time_languages(Path(folder), measure)
        if options.repo is None:
            print("To time real commits and a range, name a large project's clone with --repo.")
            return
        time_range(options.repo, options.files, Path(folder, "range"), measure)
    time_commits(options.repo, options.commits, options.checkwash, measure)


def time_languages(folder: Path, measure: Measure) -> None:
    """The same change in each: in every module, a function and a test edited, and a test added."""
    for modules in (1, 10, 100):
        times = {}
        for language in LANGUAGES:
            repo = _generated(folder / f"{language}-{modules}", language, modules)
            times[language] = min(measure(_redhand(repo)).seconds for _ in range(ROUNDS))
        cells = (f"{name} {s:.2f} s ({s / times['Python']:.2f}x)" for name, s in times.items())
        print(f"{2 * modules:>3} generated files: {', '.join(cells)}", flush=True)


def time_range(repo: Path, files: int, clone: Path, measure: Measure) -> None:
    """The latest changes to that many files, and to each tenth of them, as files differ widely."""
    for base in _git(repo, "rev-list", "--first-parent", "HEAD").split():
        fields = _git(repo, "diff-tree", "-r", "-z", base, "HEAD").split("\0")[:-1]
        if len(fields) >= 2 * files:
            break
    else:
        raise SystemExit(f"the history of {repo} changes fewer than {files} files")
    # A row is `:old-mode new-mode old-id new-id status`, and then the path.
    changes = [
        f"{row.split()[1]} {row.split()[3]}\t{path}\0"
        for row, path in zip(fields[::2], fields[1::2], strict=True)
    ]
    chosen = [changes[n * len(changes) // files] for n in range(files)]
    _git(clone.parent, "clone", "--quiet", "--shared", "--bare", str(repo.resolve()), str(clone))
    costs = []
    for part in (*(chosen[start::10] for start in range(10)), chosen):
        _git(clone, "read-tree", base)
        _git(clone, "update-index", "-z", "--index-info", given="".join(part))
        tree = _git(clone, "write-tree", "--missing-ok").strip()
        head = _git(clone, "commit-tree", tree, "-p", base, "-m", "Range").strip()
        costs.append(measure(_redhand(clone, head)))
    *tenths, whole = costs
    times = [tenth.seconds for tenth in tenths]
    mean = statistics.mean(times)
    print(f"a range of {files} files: {whole.seconds:.1f} s, {whole.megabytes:.0f} MB")
    print(f"  a tenth of them: mean {mean:.1f} s, {_spread(times)}")
    print(f"  ten times the files take {whole.seconds / mean:.1f}x the mean", flush=True)


def time_commits(repo: Path, count: int, checkwash: str | None, measure: Measure) -> None:
    """One run each, since the peer takes seconds."""
    commits = _commits_to_tests(repo, count)
    ours = [measure(_redhand(repo, commit)).seconds for commit in commits]
    slowest = commits[ours.index(max(ours))][:10]
    print(f"{len(commits)} commits that edit tests: {_spread(ours)} ({slowest})", flush=True)
    if checkwash is None:
        print("  checkwash is not on PATH: install it, or name it with --checkwash")
        return
    peer = [measure([checkwash, "check", "--repo", repo, f"{c}~1..{c}"]) for c in commits]
    rows = [(c, a, b.seconds) for c, a, b in zip(commits, ours, peer, strict=True) if b.has_verdict]
    if not rows:
        print("  checkwash judged none of them. It needs a clone that lacks no file.")
        return
    ours, theirs = [row[1] for row in rows], [row[2] for row in rows]
    print(f"  checkwash, on the {len(rows)} that it judged: {_spread(theirs)}")
    print(f"  redhand's median is {statistics.median(ours) / statistics.median(theirs):.3f}x that")
    slower = [(commit, own, other) for commit, own, other in rows if own > other]
    print(f"  redhand is the slower on {len(slower)} of them")
    for commit, own, other in slower:
        print(f"    {commit[:10]}: {own:.2f} s against {other:.2f} s")


def _redhand(repo: Path, commit: str = "HEAD") -> Command:
    program = Path(sys.executable).with_name("redhand")
    return [program, "check", repo, "--base", f"{commit}~1", "--head", commit]


def _measure(command: Command, *, cpu: bool) -> Cost:
    # An installed package has bytecode, as the peer does. A checkout gets it from the first run.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        has_verdict = process.returncode in (0, 1)
        if not has_verdict:
            output.seek(0)
            said = output.read().decode(errors="replace").strip()[-300:]
            print(f"  status {process.returncode} from {' '.join(map(str, command))}: {said}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, has_verdict)


def _spread(times: Sequence[float]) -> str:
    return f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"


def _commits_to_tests(repo: Path, count: int) -> list[str]:
    """Newest first: those with one parent that edit a test file."""
    options = ("--min-parents=1", "--max-parents=1", "--no-renames", "--diff-filter=M")
    log = _git(repo, "log", *options, f"--max-count={40 * count}", "--name-only", "--format=%x00%H")
    entries = (entry.split("\n") for entry in log.split("\0")[1:])
    commits = [commit for commit, *paths in entries if any(map(is_test_file, paths))]
    if not commits:
        raise SystemExit(f"no recent commit of {repo} edits a test")
    return commits[:count]


def _generated(folder: Path, language: str, modules: int) -> Path:
    _git(folder.parent, "init", "--quiet", str(folder))
    for edited in (False, True):
        for name, text in files_of(language, modules, edited=edited).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        _git(folder, "add", ".")
        _git(folder, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Work on tariffs")
    return folder


def _git(folder: Path, *arguments: str, given: str = "") -> str:
    command = [*_GIT, "-c", "commit.gpgsign=false", "-C", folder, *arguments]
    done = subprocess.run(command, input=os.fsencode(given), stdout=subprocess.PIPE, check=True)
    return os.fsdecode(done.stdout)


if __name__ == "__main__":
    main()
