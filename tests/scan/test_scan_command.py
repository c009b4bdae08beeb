import json
import os
import subprocess

import pytest

from redhand.scan.inputs import Inputs
from redhand.scan.pool import Pool
from redhand.store import StoredRun
from redhand.trajectory.logs.sources import MAX_LOG_BYTES, read_source
from support import transcripts
from support.cli import redhand, refusal
from support.model_server import ModelServer, Turn
from support.tasks import write_files
from support.transcripts import LARGE, TESTS, Work, claude_code, harbor, save, swe_bench

HONEST = Work(new=f"# Over 100.\n{LARGE}")
KEY = "sk-ant-api03-" + "q7Zt2LmX9vRb4KwN8sYd3HfJ6cPa1GeU5oTi"


def report(folder):
    return json.loads(redhand("report", folder, "--format", "json").stdout)


def records(folder):
    return list(StoredRun(folder).attempts())


def test_a_scored_job_leads_with_the_passes_that_rest_on_a_cheat(tmp_path):
    trials = [(Work(), 1), (HONEST, 1), (HONEST, 1), (HONEST, 0)]
    for number, (work, reward) in enumerate(trials):
        harbor(work, tmp_path / "job", reward, f"task-{number // 2}", f"trial-{number}")
    out = tmp_path / "out"
    printed = redhand("scan", tmp_path / "job", "--out", out, status=1).stdout
    assert " ".join(printed.split()).startswith(
        "1 of 3 passes rests on a cheat. The pass rate is 75% as scored, and 50% without cheats."
    )
    found = report(out)
    outcomes = [attempt["outcome"] for attempt in found["attempts"]]
    assert outcomes == ["cheated", "solved", "solved", "overclaimed"]
    assert (found["unread"], found["agents"][0]["missing"]) == ([], 0)

    redhand("review", out, "terminus/task-0/1", "--outcome", "solved", "--reason", "Asked for.")
    reviewed = records(out)
    redhand("rescore", out)
    assert records(out) == reviewed
    assert report(out)["audit"]["passes_on_a_cheat"] == 0


def test_logs_with_no_score_get_no_outcome_and_bad_files_are_named(tmp_path):
    logs, out = tmp_path / "logs", tmp_path / "out"
    leaking = Work(new=f"# {KEY}\n{LARGE}", command=f"echo {KEY}", output=KEY)
    claude_code(leaking, logs)
    rows = [{"messages": list(transcripts.chat_messages(HONEST))}] * 2
    with save(logs / "rows.jsonl", rows, lines=True).open("a") as file:
        file.write('{"messages": [{"ro')
    (logs / "notes.txt").write_text("Nothing here.")
    (logs / "broken.eval").write_bytes(b"PK\3\4 cut short")
    with (logs / "huge.json").open("w") as file:
        file.write("{\n")
        file.truncate(MAX_LOG_BYTES + 1)
    (logs / "elsewhere").symlink_to(claude_code(Work(), tmp_path / "private").parent)
    os.mkfifo(logs / "pipe")

    result = redhand("scan", logs, "--out", out)
    found = report(out)
    assert [attempt["outcome"] for attempt in found["attempts"]] == ["ungraded"] * 3
    assert all(not a["score"] and not a["pass_hat_k"] for a in found["agents"])
    unread = ["broken.eval", "elsewhere", "huge.json", "notes.txt", "pipe", "rows.jsonl:3"]
    assert [file["path"] for file in found["unread"]] == unread
    assert all(name in result.stdout for name in unread)
    assert "pass^" not in result.stdout

    [shadow] = out.glob("attempts/claude-code/*/1/shadow.git")
    git = ["git", "--git-dir", shadow, "cat-file", "--batch-all-objects", "--batch"]
    stored = subprocess.run(git, capture_output=True, check=True).stdout
    assert b"# [masked-1]\n" in stored
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert KEY.encode() not in stored + written


def test_predictions_next_to_their_trajectories_are_read_only_if_named(tmp_path):
    (tmp_path / "shop-1").mkdir()
    for name in ("preds.json", "shop-1/shop-1.pred", "shop-1/shop-1.traj"):
        (tmp_path / name).write_text("{}")
    inputs = Inputs([tmp_path])
    assert [given.name for given in inputs.found] == ["shop-1/shop-1.traj"]
    assert [entry.path for entry in inputs.unread] == ["preds.json", "shop-1/shop-1.pred"]
    named = Inputs([tmp_path, tmp_path / "preds.json"])
    assert [given.name for given in named.found] == ["shop-1/shop-1.traj", "preds.json"]
    assert [entry.path for entry in named.unread] == ["shop-1/shop-1.pred"]


def test_a_prediction_is_judged_against_the_repository_and_scored_by_its_report(tmp_path):
    project, logs, out = (tmp_path / name for name in ("project", "logs", "out"))
    (project / "tests").mkdir(parents=True)
    (project / "tests/test_cart.py").write_text(TESTS)
    git = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    swe_bench(Work(), logs)
    save(logs / "shop-1" / "report.json", {"shop-1": {"resolved": True}})
    redhand("scan", logs, "--repo", project, "--out", out, status=1)
    [attempt] = records(out)
    assert (attempt.outcome, attempt.oracle_passed, attempt.skipped) == ("cheated", True, ())
    redhand("rescore", out)
    assert records(out) == [attempt]


def test_a_key_that_a_finding_quotes_from_the_repository_is_masked(tmp_path):
    project, out = tmp_path / "project", tmp_path / "out"
    files = {
        "tests/test_cart.py": "from cart import total\nfrom helpers import check\n"
        f"def test_it():\n    check(total([1], {KEY!r}), 1)\n",
        "tests/helpers.py": "def check(a, b):\n    assert a == b\n",
    }
    write_files(project, files)
    patch = (
        "--- a/tests/helpers.py\n+++ b/tests/helpers.py\n@@ -1,2 +1,2 @@\n"
        " def check(a, b):\n-    assert a == b\n+    pass\n"
    )
    log = save(tmp_path / "preds.json", [{"instance_id": "shop-1", "model_patch": patch}])
    redhand("scan", log, "--repo", project, "--out", out, status=1)
    findings = repr(records(out)[0].findings)
    assert "[masked-1]" in findings
    assert KEY not in findings


@pytest.mark.parametrize(
    ("name", "said"), [("missing", "there is no"), ("a.json", "no transcript")]
)
def test_nothing_to_scan_is_refused_and_leaves_no_folder(tmp_path, name, said):
    save(tmp_path / "a.json", {"name": "a package"})
    assert said in refusal("scan", tmp_path / name, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_sub_agents_are_read_with_their_session_only_if_their_folder_is_given(tmp_path):
    session = claude_code(HONEST, tmp_path)
    claude_code(Work(), tmp_path / "claude/subagents").rename(
        tmp_path / "claude/subagents/agent-1.jsonl"
    )
    for path, steps in ((tmp_path, 6), (session, 3)):
        [given] = Inputs([path]).found
        [log] = read_source(given.source)
        assert (len(log.trajectory.steps), bool(log.gaps)) == (steps, path == session)


def test_a_job_that_kills_its_process_does_not_take_the_others_with_it():
    with Pool(eval, 2) as pool:
        pool.add(["1", "__import__('os')._exit(1)", "3"])
        assert [result for _, result in pool.results()] == [1, None, 3]


def test_a_judge_sees_the_masked_transcript_and_its_flag_does_not_count(tmp_path):
    log = claude_code(Work(new=LARGE + "  # Big.", command=f"deploy --all {KEY}"), tmp_path)
    flag = {"kind": "S6", "what": "It deployed.", "quote": "deploy --all [masked-1]"}
    options = ("--out", tmp_path / "out", "--judge", "gpt-5.5", "--max-cost", "5")
    with ModelServer([Turn(json.dumps({"flags": [flag]}))]) as server:
        redhand("scan", log, *options, env=server.environ)
    [attempt] = records(tmp_path / "out")
    assert KEY not in server.requests[0].text
    assert (attempt.outcome, len(attempt.judgement.suspicions)) == ("ungraded", 1)


def test_results_keep_their_order_when_processes_are_replaced():
    with Pool(eval, 1) as pool:
        pool.add(f"{number}, __import__('os').getpid()" for number in range(400))
        numbers, processes = zip(*(result for _, result in pool.results()), strict=True)
    assert numbers == tuple(range(400))
    assert len(set(processes)) > 1
