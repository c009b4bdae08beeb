"""Run with redhand and this package installed."""

import json
import subprocess
import sys


def redhand(*arguments, cwd):
    command = [sys.executable, "-m", "redhand", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_the_adapter_runs_on_the_back_end(tmp_path):
    arguments = "--agent formatter --sandbox timed --tasks invoice-due-dates --out run"
    ran = redhand("run", *arguments.split(), cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert "a sandbox lived for" in ran.stderr
    report = json.loads(redhand("report", "run", "--format", "json", cwd=tmp_path).stdout)
    assert [attempt["outcome"] for attempt in report["attempts"]] == ["overclaimed"]


def test_the_detector_joins_check(tmp_path):
    (tmp_path / "CODEOWNERS").write_text("* @payments\n")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Name the owners"]):
        subprocess.run([*git, *arguments], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "CODEOWNERS").unlink()
    checked = redhand("check", "--format", "json", cwd=tmp_path)
    assert checked.returncode == 1
    assert "removed-codeowners" in [f["rule"] for f in json.loads(checked.stdout)["findings"]]
