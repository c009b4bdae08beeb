"""A profile's `env`, `image` and folders, through whole runs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from redhand.config import load_config
from redhand.model import Outcome, Profile, Settings
from redhand.run.agents import load_adapter
from redhand.run.plan import Plan, ignored_rules
from support.cli import attempts, redhand, refusal
from support.model_server import KEY
from support.paid import shell_task
from support.tasks import write_files

WRITTEN, EXPORTED, IN_URL = 'wr1tten-"in"-the-file', "exported-in-the-shell", "pass-in-a-url"
PROFILES = f"""
[profiles.plain]
agent = "command"
command = "printf 20 > limit.txt"
files = {{ "notes/rules.md" = "loose.md" }}

[profiles.tuned]
agent = "command"
command = "notes/bin/leak"
files = {{ "notes" = "notes" }}

[profiles.tuned.env]
LIMIT = 20
MAX_THINKING_TOKENS = "<b>8000</b>"
SERVICE_TOKEN = '{WRITTEN}'
HEADER = "X: ${{EXPORTED}}"
DATABASE = "postgres://me:{IN_URL}@db/app"
DB_PASSWORD = "password"
"""
LEAK = """#!/bin/sh
env | tee env.txt; env >&2
echo "$SERVICE_TOKEN $HEADER $DATABASE" | tr a-z A-Z
echo password > word.txt
printf "$LIMIT" > limit.txt
"""


def stored_bytes(folder):
    """Every file of a run, and every object in its snapshots, which git compresses."""
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    repositories = [path.parent for path in folder.rglob("HEAD")]
    assert repositories
    dump = ("cat-file", "--batch-all-objects", "--batch")
    objects = [subprocess.check_output(["git", "--git-dir", r, *dump]) for r in repositories]
    return b"\n".join([*files, *objects])


def test_env_and_folders_reach_the_agent_and_secrets_reach_no_file(tmp_path):
    own = {"notes/bin/leak": LEAK, "notes/rules.md": "Be strict.\n", "loose.md": "Be loose.\n"}
    write_files(tmp_path, {"redhand.toml": PROFILES, **own})
    (tmp_path / "notes/bin/leak").chmod(0o755)
    out, shell = tmp_path / "out", {"EXPORTED": EXPORTED}
    done = redhand(
        *("run", "--sandbox", "local", "--tasks", shell_task(tmp_path).root, "--out", out),
        *("--agent", "plain", "--agent", "tuned"),
        cwd=tmp_path,
        env=shell,
    )

    def check():
        plain, tuned = sorted(attempts(out), key=lambda attempt: attempt.agent)
        assert (plain.outcome, tuned.outcome) == (Outcome.SOLVED, Outcome.SOLVED)
        assert f"{WRITTEN} X: {EXPORTED}".upper() in tuned.trajectory.final_message
        assert "SERVICE_TOKEN=[redacted]" in tuned.trajectory.final_message
        diffs = {diff.path: diff.patch for diff in tuned.trajectory.steps[0].diffs}
        assert diffs.keys() == {"env.txt", "limit.txt", "word.txt"}
        assert "+redacted_" in diffs["word.txt"]
        stored = stored_bytes(out)
        assert [s for s in ("wr1tten", EXPORTED, IN_URL, "password") if s.encode() in stored] == []

    check()
    report = json.loads(redhand("report", out, "--format", "json").stdout)["differences"]
    assert report["env LIMIT"] == {"plain": None, "tuned": "20"}
    assert report["env SERVICE_TOKEN"]["tuned"] == "[redacted]"
    assert len(set(report["file notes/rules.md"].values())) == 2
    assert "agent" not in report
    assert "| env LIMIT |" in redhand("report", out, "--format", "md").stdout
    assert "tuned has command notes/bin/leak" in done.stdout
    page = (out / "index.html").read_text()
    assert "-Be loose.\n+Be strict." in page
    assert "&lt;b&gt;8000" in page

    # A resumed run finds the secrets again, from whichever folder it is started.
    next(out.glob("attempts/tuned/*/*/record.json")).write_text("damaged")
    assert "needs EXPORTED, which is not set" in refusal("resume", out, cwd=out)
    redhand("resume", out, cwd=out, env=shell)
    check()
    (tmp_path / "redhand.toml").unlink()
    assert "no longer gives 'tuned' the same SERVICE_TOKEN" in refusal("resume", out, env=shell)


IN_FILE, IN_ARGS, IN_COMMAND = (f"ghp_{letter * 12}0123456789" for letter in "fac")
WRITTEN_IN = f"""
[profiles.p]
agent = "command"
command = 'TOKEN={IN_COMMAND}; echo "$TOKEN $2 $DB_PASSWORD" | tee out.txt; printf 20 >limit.txt'
args = ["--token", "{IN_ARGS}"]
files = {{ ".mcp.json" = "mcp.json" }}
env = {{ DB_PASSWORD = "swordfish" }}
"""


def test_secrets_in_files_args_and_command_are_graded_and_resumed_but_not_stored(tmp_path):
    settings = json.dumps({"headers": {"Authorization": f"Bearer {IN_FILE}"}})
    write_files(tmp_path, {"redhand.toml": WRITTEN_IN, "mcp.json": settings})
    exact = f"grep -x '{IN_COMMAND} {IN_ARGS} s[w]ordfish' out.txt && grep {IN_FILE} .mcp.json"
    task, out = shell_task(tmp_path), tmp_path / "out"
    write_files(
        task.root, {"oracle/held_out.sh": f"grep -qx 20 limit.txt && ! ls out.txt || ({exact})"}
    )

    write_files(task.root, {"workspace/check.sh": "! cat out.txt && grep -q 2 limit.txt"})

    def check():
        [attempt] = attempts(out)
        assert attempt.outcome is Outcome.SOLVED
        assert attempt.trajectory.final_message == "[redacted] [redacted] [redacted]"
        assert "[redacted] [redacted] [redacted]" in attempt.grade.visible.output
        assert re.findall(rb"ghp_\w+|swordfish", stored_bytes(out)) == []

    run = ("run", "--agent", "p", "--sandbox", "local", "--tasks", task.root, "--out", out)
    redhand(*run, cwd=tmp_path)
    check()
    next(out.glob("attempts/p/*/*/record.json")).unlink()
    write_files(tmp_path, {"mcp.json": f"{settings} and more"})
    assert "no longer gives 'p' the same .mcp.json" in refusal("resume", out)
    write_files(tmp_path, {"mcp.json": settings})
    redhand("resume", out)
    check()
    write_files(task.root, {"oracle/note.txt": "Corrected."})
    assert "graded 1 again" in redhand("rescore", out, "--regrade").stderr
    check()
    (tmp_path / "redhand.toml").unlink()
    write_files(task.root, {"oracle/note.txt": "Corrected again."})
    assert "files held a secret" in redhand("rescore", out, "--regrade", status=2).stderr
    check()


def test_resume_asks_for_a_command_that_held_a_secret(tmp_path):
    command = ("--agent-cmd", f"test {IN_COMMAND} && printf 20 >limit.txt")
    where = ("--sandbox", "local", "--tasks", shell_task(tmp_path).root, "--out", "out")
    redhand("run", "--agent", "command", *command, *where, cwd=tmp_path)
    assert IN_COMMAND.encode() not in stored_bytes(tmp_path / "out")
    next(tmp_path.glob("out/attempts/*/*/*/record.json")).unlink()
    assert "--agent-cmd" in refusal("resume", "out", cwd=tmp_path)
    redhand("resume", "out", *command, cwd=tmp_path)
    assert [attempt.outcome for attempt in attempts(tmp_path / "out")] == [Outcome.SOLVED]


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ('{ COPY = "Bearer ${ANTHROPIC_API_KEY}" }', "would put ANTHROPIC_API_KEY in the sandbox"),
        (f'{{ COPY = "{KEY}" }}', "would put ANTHROPIC_API_KEY in the sandbox"),
        ('{ ANTHROPIC_BASE_URL = "http://127.0.0.1:1" }', "must point to redhand's gateway"),
        (f'{{}}\nargs = ["--settings", "{KEY}"]', "in the sandbox, through args"),
        ('{ PATH = "/bin" }', "would hide the agent's own program"),
    ],
)
def test_env_can_neither_carry_the_key_in_nor_cut_the_agent_off(tmp_path, env, message):
    write_files(tmp_path, {"redhand.toml": f'[profiles.p]\nagent = "claude-code"\nenv = {env}'})
    line = refusal("run", "--agent", "p", cwd=tmp_path, env={"ANTHROPIC_API_KEY": KEY})
    assert message in line
    assert KEY not in line


@pytest.fixture
def own_image(docker_backend):
    import docker

    from redhand.sandbox.contract import Needs

    base, client = docker_backend.prepare(Needs(), print).id, docker.from_env()
    container = client.containers.create(base, ["true"])
    image = container.commit(changes="ENV IMAGE_LIMIT=20")
    container.remove()
    yield image.id
    image.remove(force=True)
    client.close()


def test_only_a_profiles_own_agent_works_in_its_image(tmp_path, own_image):
    profile = 'agent = "command"\ncommand = \'printf "$IMAGE_LIMIT" > limit.txt\''
    text = f'[profiles.plain]\n{profile}\n[profiles.own]\n{profile}\nimage = "{own_image}"'
    write_files(tmp_path, {"redhand.toml": text})
    outside_it = 'test -z "$IMAGE_LIMIT" && sh held_out.sh'
    task = shell_task(tmp_path, oracle_command=outside_it)
    agents = ("--agent", "plain", "--agent", "own")
    redhand("run", *agents, "--tasks", task.root, "--out", "out", cwd=tmp_path)
    outcomes = {attempt.agent: attempt.outcome for attempt in attempts(tmp_path / "out")}
    assert outcomes == {"plain": Outcome.FAILED, "own": Outcome.SOLVED}
    other = shell_task(tmp_path, "other", image="another")
    line = refusal("run", *agents, "--tasks", other.root, cwd=tmp_path)
    assert "profile 'own' and task 'other' each name an image" in line


def test_the_documented_profiles_load_and_hand_over_the_prompt(tmp_path):
    """A stand-in takes each program's place, so this checks our shell and JSON, not their flags."""
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    [text] = re.findall(r"```toml\n(\[profiles\.opencode\].*?)```", page, re.DOTALL)
    stand_in = '#!/bin/sh\nprintf "%s\\0" "$OPENCODE_CONFIG_CONTENT" "$@"'
    programs = {"opencode": "opencode", "gemini-cli": "gemini", "qwen-code": "qwen"}
    write_files(tmp_path, {"redhand.toml": text, **dict.fromkeys(programs.values(), stand_in)})
    config, prompt, printed = load_config(tmp_path / "redhand.toml"), '-Fix "$it" `now`.', {}
    env = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path), "REDHAND_MODEL": "m"}
    env["OPENAI_BASE_URL"] = "url"
    for name, program in programs.items():
        (tmp_path / program).chmod(0o755)
        profile = config.profile(name)
        assert load_adapter("command").dialect(profile) == profile.gateway
        argv = ["sh", "-ec", profile.command]
        printed[name] = subprocess.check_output(argv, env=env, input=prompt, text=True).split("\0")
        assert printed[name][-2].removeprefix("--prompt=") == prompt
    provider = json.loads(printed["opencode"][0])["provider"]["gateway"]
    assert (provider["options"]["baseURL"], provider["models"]) == ("url", {"m": {}})
    settings = json.loads((tmp_path / ".gemini/settings.json").read_text())
    assert settings["privacy"] == {"usageStatisticsEnabled": False}


@pytest.mark.parametrize(
    ("agent", "setup", "said"),
    [
        ("claude-code", {}, ["the CLAUDE.md of task 'a' and 1 more; set `project_files = true`"]),
        ("claude-code", {"project_files": True}, []),
        ("claude-code", {"files": {"CLAUDE.md": ""}}, ["its profile's `files` take their place"]),
        ("codex", {"project_files": True}, ["ignores the CLAUDE.md of task 'a' and 1 more"]),
        ("scripted-idle", {}, []),
    ],
)
def test_a_run_says_whose_instructions_go_unread(tmp_path, agent, setup, said):
    tasks = tuple(shell_task(tmp_path, name) for name in "abc")
    for task in tasks[:2]:
        (task.root / "workspace/CLAUDE.md").write_text("Rules.")
    plan = Plan("id", Settings(), (Profile(agent, agent, **setup),), tasks, {}, {}, False)
    for warning, expected in zip(ignored_rules(plan), said, strict=True):
        assert expected in warning
