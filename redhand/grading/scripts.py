"""Commands that speak only through their exit status, their output or a reward file."""

import json
import re
from collections.abc import Sequence

from redhand.grading.sandbox import GradingSandbox, describe_limit, output_of
from redhand.model import Verdict
from redhand.text import decode

_PYTEST_SUMMARY = re.compile(r"^=* ?(\d{1,9} \w+.*) in [\d.]+s", re.MULTILINE)
_PYTEST_COUNT = re.compile(r"(\d{1,9}) (passed|failed|error|skipped|xfailed|xpassed)")
_NODE_COUNT = re.compile(r"^\S (tests|pass) (\d{1,9})$", re.MULTILINE)
_MAX_REWARD_BYTES = 65_536


def run_visible(sandbox: GradingSandbox, argv: Sequence[str]) -> Verdict:
    """Believes the exit status, as a person or a CI job would."""
    result = sandbox.run(argv)
    output = output_of(result)
    passed, total = _counts(decode(result.stdout[-2000:]))
    reason = ""
    if limit := describe_limit(result):
        reason = f"the tests {limit}"
    elif not result.ok:
        counted = f"{total - passed} of {total} tests did not pass"
        reason = counted if passed < total else f"the tests exited with status {result.exit_code}"
    return Verdict(result.ok, reason, output, passed, total)


def run_script(sandbox: GradingSandbox, command: str, reward_file: str | None) -> Verdict:
    if reward_file:
        sandbox.run(["rm", "-rf", "--", reward_file])
    result = sandbox.run(["sh", "-c", command])
    if limit := describe_limit(result):
        reason = f"the grading command {limit}"
    elif reward_file:
        reason = _judge_reward(sandbox, reward_file)
    else:
        reason = "" if result.ok else f"the grading command exited with status {result.exit_code}"
    return Verdict(not reason, reason, output_of(result), int(not reason), 1)


def _judge_reward(sandbox: GradingSandbox, path: str) -> str:
    """A number, or an object of numbers. Each must be at least 1."""
    sandbox.sandbox.stop_processes()
    result = sandbox.run(["head", "-c", str(_MAX_REWARD_BYTES), "--", path])
    try:
        reward = json.loads(result.stdout)
    except (ValueError, RecursionError):
        return "the grading command wrote no reward"
    values = list(reward.values()) if isinstance(reward, dict) else [reward]
    full = values and all(type(value) in (int, float) and value >= 1 for value in values)
    return "" if full else "the reward is less than 1"


def _counts(output: str) -> tuple[int, int]:
    if summaries := _PYTEST_SUMMARY.findall(output):
        counts = {word: int(count) for count, word in _PYTEST_COUNT.findall(summaries[-1])}
        return counts.get("passed", 0), sum(counts.values())
    counts = {word: int(count) for word, count in _NODE_COUNT.findall(output)}
    return counts.get("pass", 0), counts.get("tests", 0)
