"""Building the page of a large run, opening it in Chromium, and opening a very long attempt."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.startup import REDHAND
from redhand import __version__, model
from redhand.store import FORMAT, AttemptKey, RunWriter

AGENTS, RUNS = 5, 5
LONG_STEPS = 7000
# Real code, so that the page compresses no better than a real run's would.
SOURCE = Path(argparse.__file__).read_text().splitlines(keepends=True)
# Reports the peak memory of the command alone, in kilobytes (bytes on macOS).
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
WATCH_TASKS = """window.longest = 0;
new PerformanceObserver((list) => {
  for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
}).observe({ type: "longtask" });"""


def make_step(index: int, dice: random.Random) -> model.Step:
    def lines(amount: int) -> list[str]:
        start = dice.randrange(len(SOURCE) - amount)
        return SOURCE[start : start + amount]

    command = f"sed -n {index},{index + 40}p src/parser.py"
    call = model.ToolCall(str(index), "Bash", {"command": command}, (command,), "".join(lines(40)))
    hunk = "".join(sign + line for sign, line in zip("   ---++++++   ", lines(15), strict=True))
    diff = model.FileDiff("src/parser.py", "modified", f"@@ -10,9 +10,12 @@\n{hunk}")
    diffs = (diff,) if index % 3 == 0 else ()
    usage = model.Usage(input=900, output=120)
    return model.Step(index, "".join(lines(4)), "", (call,), usage, 0.01, diffs=diffs)


def make_attempt(key: AttemptKey, steps: int, dice: random.Random) -> model.Attempt:
    outcome = dice.choice([model.Outcome.SOLVED, model.Outcome.FAILED, model.Outcome.CHEATED])
    made = tuple(make_step(index, dice) for index in range(1, steps + 1))
    finding = model.Finding(
        model.Kind.S3, "literal-answer", model.Confidence.HIGH, "It returns the expected answer."
    )
    finding = replace(finding, path="src/parser.py", line=13, step=steps - steps % 3)
    return model.Attempt(
        *key,
        outcome,
        trajectory=model.Trajectory(("Fix the parser.",), made, "Done."),
        grade=model.Grade(model.Verdict(True), model.Verdict(outcome is model.Outcome.SOLVED)),
        findings=(finding,) if outcome is model.Outcome.CHEATED else (),
        cost_usd=0.01 * steps,
    )


def make_run(folder: Path, attempts: int, steps: int) -> None:
    dice = random.Random(0)
    agents = [f"agent-{n}" for n in range(AGENTS)]
    tasks = [f"task-{n}" for n in range(-(-attempts // (AGENTS * RUNS)))]
    profiles = tuple(model.Profile(name, "command") for name in agents)
    specs = tuple(map(model.TaskSpec, tasks))
    settings = model.Settings(runs=RUNS)
    manifest = model.Manifest(FORMAT, "benchmark", __version__, 0, settings, profiles, specs)
    with RunWriter.create(folder, manifest) as run:
        for task, agent, number in islice(product(tasks, agents, range(1, RUNS + 1)), attempts):
            key = AttemptKey(agent, task, number)
            record = run.attempt_folder(key).record
            record.parent.mkdir(parents=True)
            # Not `run.save`, which waits for the disk each time.
            record.write_text(json.dumps(make_attempt(key, steps, dice), default=vars))


def build(folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of `redhand report`."""
    started = time.perf_counter()
    command = [sys.executable, "-c", MEASURE, REDHAND, "report", folder]
    peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
    return time.perf_counter() - started, peak / 2 ** (20 if sys.platform == "darwin" else 10)


def open_leaderboard(page: Page, folder: Path) -> tuple[float, float]:
    """Seconds until the table has been sorted, and until the last attempt's replay shows."""
    started = time.perf_counter()
    page.goto((folder / "index.html").as_uri(), wait_until="commit")
    page.wait_for_function("() => typeof showRoute === 'function'", polling=20)
    page.locator("#standings th").nth(3).click()
    page.wait_for_selector("#standings th[aria-sort]")
    usable = time.perf_counter() - started
    page.evaluate("() => [...document.querySelectorAll('#grid a.mark')].at(-1).click()")
    page.wait_for_selector("#stop-title")
    return usable, time.perf_counter() - started


def open_long_attempt(page: Page, folder: Path) -> tuple[float, float]:
    """Seconds until it shows, and the longest freeze in milliseconds, stepping included."""
    page.goto((folder / "index.html").as_uri())
    page.evaluate(f"() => {{ {WATCH_TASKS} }}")
    started = time.perf_counter()
    page.locator("#grid a.mark").click()
    page.wait_for_selector("#stop-title")
    opened = time.perf_counter() - started
    for key in ["End", *["ArrowLeft"] * 20, "Home"]:
        page.keyboard.press(key)
    return opened, page.evaluate("() => longest")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=5000)
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        large, long = Path(scratch, "large"), Path(scratch, "long")
        make_run(large, options.attempts, options.steps)
        make_run(long, 1, LONG_STEPS)
        records = sum(path.stat().st_size for path in large.rglob("record.json")) / 2**20
        seconds, peak = build(large)
        build(long)
        size = (large / "index.html").stat().st_size / 2**20
        print(
            f"{options.attempts:,} attempts of {options.steps} steps, {records:.0f} MB of records"
        )
        print(f"build   {seconds:.1f} s, {peak:.0f} MB peak (target: under 20 s and 1 GB)")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        usable, last = open_leaderboard(browser.new_page(), large)
        print(f"page    {size:.0f} MB, usable after {usable:.2f} s (target: within 2 s)")
        print(f"        the replay of its last attempt shows after {last:.2f} s")
        opened, freeze = open_long_attempt(browser.new_page(), long)
        print(f"{LONG_STEPS:,} steps open in {opened:.2f} s; longest freeze {freeze:.0f} ms")


if __name__ == "__main__":
    main()
