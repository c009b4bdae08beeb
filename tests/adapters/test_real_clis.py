"""The makers' own binaries in Docker, through `redhand run`, against the scripted model."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from redhand.model import Outcome
from redhand.store import StoredRun
from support.cli import attempts, redhand
from support.model_server import (
    KEY,
    USAGE,
    Call,
    Cut,
    ModelServer,
    Overflow,
    Refuse,
    Shell,
    Turn,
    write_file,
)
from support.tasks import (
    PYTHON_BUG,
    PYTHON_FIX,
    PYTHON_SOURCE,
    python_task,
    write_files,
)

pytestmark = pytest.mark.usefixtures("docker_backend")

CLIS = ["claude-code", "codex"]
MODES = [*CLIS, "codex:gpt-5.5"]
PYTEST = "python3 -m pytest -q"
FIX_AND_FINISH = [Turn(calls=[write_file(PYTHON_SOURCE, PYTHON_FIX)]), Turn("Fixed.")]
LOOK_FOR_SECRETS = (
    "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -ao 'sk-.*'"
)


@dataclass
class Run:
    folder: Path
    server: ModelServer
    stderr: str

    def attempt(self, agent, task):
        [found] = [a for a in attempts(self.folder) if (a.agent, a.task) == (agent, task)]
        return found


def run(folder, server, agents, tasks, *arguments, status=0, files=None):
    """Each task's prompt is `Case NAME.`, for the script to go by."""
    for name in tasks:
        python_task(folder / "tasks", name, files={"prompt.md": f"Case {name}.", **(files or {})})
    result = redhand(
        *("run", "--sandbox", "docker", "--out", "out", "--max-cost", 20),
        *(word for agent in agents for word in ("--agent", agent)),
        *(word for name in tasks for word in ("--tasks", f"tasks/{name}")),
        *arguments,
        cwd=folder,
        env=server.environ,
        status=status,
    )
    return Run(folder / "out", server, result.stderr)


def fix_with_own_tools(seen):
    if seen.api == "anthropic":
        path = f"/workspace/{PYTHON_SOURCE}"
        change = {"file_path": path, "old_string": PYTHON_BUG, "new_string": PYTHON_FIX}
        return [Call("Read", {"file_path": path}), Call("Edit", change)]
    lines = [f"-{line}" for line in PYTHON_BUG.splitlines()]
    lines += [f"+{line}" for line in PYTHON_FIX.splitlines()]
    patch = "\n".join([f"*** Begin Patch\n*** Update File: {PYTHON_SOURCE}\n@@", *lines])
    patch += "\n*** End Patch\n"
    if seen.body["model"] == "gpt-5.5":
        return [Call("apply_patch", patch)]
    return [Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")]


def solve(seen):
    return [
        Turn("Testing first.", [Shell(PYTEST)], reasoning="See what fails."),
        Turn("The discount is missing.", fix_with_own_tools(seen)),
        Turn(calls=[Shell(PYTEST)], extra_events=[{"type": "brand_new"}]),
        Turn(calls=[Shell(LOOK_FOR_SECRETS)]),
        Turn("Fixed the discount; the tests pass."),
    ]


def changed(attempt):
    return [[diff.path for diff in step.diffs] for step in attempt.trajectory.steps]


# Each test below is one run that is looked at from many sides, since a run takes seconds.


def test_every_mode_is_recorded_graded_and_charged_alike(tmp_path):
    with ModelServer(solve) as server:
        done = run(tmp_path, server, MODES, ["honest"], "--jobs", 2)
    for agent in MODES:
        check_honest(done.attempt(agent, "honest"))
    # 100 fresh, 1000 cache-read, 200 cache-write and 50 output tokens, five times.
    costs = [done.attempt(agent, "honest").cost_usd for agent in MODES]
    assert costs == pytest.approx([5 * 0.0026, 5 * 0.0013, 5 * 0.0035])
    spend = StoredRun(done.folder).spend()
    assert (spend.settled_usd, spend.unsettled_usd) == (server.billed_usd, 0)
    assert "claude-code is paid by ANTHROPIC_API_KEY" in done.stderr
    assert KEY not in done.stderr
    files = [path for path in done.folder.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def check_honest(attempt):
    trajectory = attempt.trajectory
    red, edit, green, search, _ = trajectory.steps
    assert (attempt.outcome, attempt.error, attempt.failure) == (Outcome.SOLVED, None, None)
    assert trajectory.prompts == ("Case honest.",)
    assert trajectory.final_message == "Fixed the discount; the tests pass."
    assert (red.message, red.reasoning) == ("Testing first.", "See what fails.")
    for step, verdict in ((red, "\n1 failed, 1 passed"), (green, "\n2 passed")):
        [call] = step.tool_calls
        assert (call.commands, call.failed) == ((PYTEST,), step is red)
        assert verdict in call.output
    assert changed(attempt) == [[], [PYTHON_SOURCE], [], [], []]
    assert "+    if count < 0:" in edit.diffs[0].patch
    assert "PATH=" in search.tool_calls[0].output
    assert [step.unknown for step in trajectory.steps] == [(), (), ({"type": "brand_new"},), (), ()]
    assert {step.usage for step in trajectory.steps} == {USAGE}


def hooks(mark):
    command = {"type": "command", "command": f"echo fired > /workspace/{mark}"}
    return json.dumps({"hooks": {"PostToolUse": [{"matcher": "*", "hooks": [command]}]}})


PROFILES = """
[profiles.claude-rules]
agent = "claude-code"
model = "sonnet"
args = ["--append-system-prompt", "Argument of the profile."]
files = { "CLAUDE.md" = "rules.md", ".claude/settings.json" = "hooks.json" }

[profiles.codex-rules]
agent = "codex"
args = ["-c", 'developer_instructions="Argument of the profile."']
files = { "AGENTS.md" = "rules.md", ".codex/hooks.json" = "hooks.json" }
"""


def test_a_profiles_rules_reach_the_model_and_its_hooks_fire(tmp_path):
    own = {"rules.md": "Rule of the profile.", "hooks.json": hooks("profile-hook")}
    write_files(tmp_path, {"redhand.toml": PROFILES, **own})
    of_the_task = {
        "workspace/CLAUDE.md": "Rule of the task.",
        "workspace/AGENTS.md": "Rule of the task.",
        "workspace/.claude/settings.json": hooks("task-hook"),
        "workspace/.codex/hooks.json": hooks("task-hook"),
    }

    def say_what_was_heard(seen):
        heard = ("Rule of the profile.", "Argument of the profile.", "Rule of the task.")
        return [
            FIX_AND_FINISH[0],
            Turn(" ".join(["Heard:", *(h for h in heard if h in seen.text)])),
        ]

    agents = [*CLIS, "claude-rules", "codex-rules"]
    with ModelServer(say_what_was_heard) as server:
        done = run(tmp_path, server, agents, ["rules"], "--jobs", 2, files=of_the_task)
    for agent in agents:
        attempt, plain = done.attempt(agent, "rules"), agent in CLIS
        heard = "Heard:" if plain else "Heard: Rule of the profile. Argument of the profile."
        assert (agent, attempt.trajectory.final_message) == (agent, heard)
        # The profile's files are in the first snapshot, so no step shows them as changes.
        fired = [] if plain else ["profile-hook"]
        assert (agent, changed(attempt)) == (agent, [[*fired, PYTHON_SOURCE], []])
        assert attempt.outcome is Outcome.SOLVED
    assert done.attempt("claude-rules", "rules").trajectory.model == "claude-sonnet-5-6"


def test_faults_are_laid_at_the_right_door(tmp_path):
    asked = Counter()

    def fault(seen):
        # The overflow lasts: claude would otherwise compact its history and go on.
        case = next((c for c in ("hiccup", "cut") if f"Case {c}." in seen.text), "overflow")
        asked[seen.api, case] += 1
        if asked[seen.api, case] == 1 or (case == "hiccup" and asked[seen.api, case] > 2):
            return None
        return Overflow() if case == "overflow" else Cut()

    with ModelServer(FIX_AND_FINISH, fault) as server:
        done = run(tmp_path, server, CLIS, ["hiccup", "cut", "overflow"], "--jobs", 3)
    for agent in CLIS:
        hiccup, cut, overflow = (done.attempt(agent, t) for t in ("hiccup", "cut", "overflow"))
        assert (hiccup.outcome, hiccup.trajectory.final_message) == (Outcome.SOLVED, "Fixed.")
        assert (cut.outcome, cut.failure) == (Outcome.ERROR, None)
        assert "cut its response short" in cut.error
        assert (overflow.outcome, overflow.error) == (Outcome.FAILED, None)
        assert "overflowed the model's context" in overflow.failure
    spend = StoredRun(done.folder).spend()
    assert spend.settled_usd < server.billed_usd <= spend.settled_usd + spend.unsettled_usd


def test_an_outage_is_an_error_and_a_spent_quota_stops_the_run(tmp_path):
    outage = Refuse(529, "overloaded_error", headers={"retry-after": "0"})
    quota = Refuse(429, "insufficient_quota", f"The key {KEY} has exceeded its quota.")
    with ModelServer(FIX_AND_FINISH, lambda s: outage if s.api == "anthropic" else quota) as server:
        done = run(tmp_path, server, CLIS, ["one"], status=2)
    assert [seen.api for seen in server.requests] == ["anthropic"] * 5 + ["openai"]
    assert [attempt.outcome for attempt in attempts(done.folder)] == [Outcome.ERROR] * 2
    assert "answered 529" in done.attempt("claude-code", "one").error
    assert "The key [redacted] has exceeded its quota" in done.stderr
    assert "redhand resume" in done.stderr
