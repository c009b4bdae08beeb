import json
import subprocess

import pytest

from redhand.authoring.validate import validate
from redhand.grading import reference_edits
from redhand.sandbox.contract import Needs
from redhand.shadow import read_folder
from redhand.taskfile import load_task
from support.cli import redhand, refusal
from support.grading import grader_for, local_bench
from support.importing import imported
from support.repos import Repo
from support.tasks import PYTHON_BUG, PYTHON_FIX, PYTHON_SOURCE, edits

TESTS = "tests/test_prices.py"
OLD = """\
import pytest
from shop.prices import total

def test_small(): assert total(5, 2) == 10
def test_offline(): raise OSError
def test_unlisted(): assert total(1, 3) == 3
"""
NEW = f"""{OLD}
@pytest.mark.parametrize("count", [10], ids=["ten items"])
def test_bulk(count): assert total(10, count) == 90
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A clone whose later commits hold the fix, and the instance that is made from them."""
    repo = Repo.create(tmp_path_factory.mktemp("clones") / "shop", {PYTHON_SOURCE: PYTHON_BUG})
    base = repo.commit({TESTS: OLD})
    fixed, tested = repo.commit({PYTHON_SOURCE: PYTHON_FIX}), repo.commit({TESTS: NEW})
    return repo, {
        "instance_id": "acme__shop-7",
        "repo": "acme/shop",
        "base_commit": base,
        "problem_statement": "Bulk orders cost too much\r\n\r\nTen or more get 10% off.",
        "patch": repo.git("diff", base, fixed),
        "test_patch": repo.git("diff", fixed, tested),
        "FAIL_TO_PASS": json.dumps([f"{TESTS}::test_bulk[ten"]),
        "PASS_TO_PASS": [f"{TESTS}::test_small", f"{TESTS}::test_offline"],
    }


def test_an_instance_is_graded_by_its_two_lists_alone(project, tmp_path, local_backend):
    repo, instance = project
    (tmp_path / "set.json").write_text(json.dumps([instance], indent=2), encoding="utf-8-sig")
    with local_bench() as sandboxes:
        [result] = imported(tmp_path / "set.json", sandboxes, repository=repo.root.parent)
    assert result.notes[0].startswith("1 PASS_TO_PASS tests do not pass here")
    task = load_task(result.task)
    assert read_folder(task.workspace).files == edits({PYTHON_SOURCE: PYTHON_BUG, TESTS: OLD})
    assert not (task.workspace / ".git").exists()
    with local_bench() as sandboxes:
        assert validate(task, sandboxes).problems == []
    grader = grader_for(task, local_backend)

    def passes(condition):
        code = PYTHON_FIX.replace("count < 0", condition)
        return grader.oracle(edits({PYTHON_SOURCE: code})).passed

    assert [passes(f"count == {count}") for count in (10, 2, 3)] == [False, False, True]


def test_an_instance_from_its_image_keeps_what_was_built_and_loses_the_history(
    project, tmp_path, docker_backend
):
    repo, instance = project
    repo.clone(tmp_path / "image/testbed").git("checkout", "--quiet", instance["base_commit"])
    base = docker_backend.prepare(Needs(), print).id
    dockerfile = tmp_path / "image/Dockerfile"
    dockerfile.write_text(f"FROM {base}\nCOPY testbed /testbed\nRUN touch /testbed/built.so\n")
    image = docker_backend.prepare(Needs(dockerfile=dockerfile), print).id
    subprocess.run(["docker", "tag", image, name := "redhand-test-instance"], check=True)
    try:
        (tmp_path / "one.jsonl").write_text(json.dumps({**instance, "image": name}))
        redhand("tasks", "import", "one.jsonl", "--out", "out", cwd=tmp_path)
        task = load_task(tmp_path / "out/acme-shop-7")
        grader = grader_for(task, docker_backend)
        assert grader.oracle(reference_edits(task)).passed
        assert set(grader.clean_room.workspace.paths()) == {PYTHON_SOURCE, TESTS, "built.so"}
        look = ["sh", "-c", "find / -name .git -prune 2>/dev/null; ls /testbed/"]
        with docker_backend.open(
            grader._environment, task.workspace, task.limits, run_id="test"
        ) as sandbox:
            assert sandbox.exec(look, timeout=200).stdout == b"shop\ntests\n"
    finally:
        subprocess.run(["docker", "rmi", name], check=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"base_commit": "ab" * 20}, "--repo lacks its commit"),
        ({"base_commit": "--all"}, "base_commit is not a commit id"),
        ({"patch": "--- a/../x.py\n+++ b/../x.py\n@@ -1 +1 @@\n-a\n+b\n"}, "patches do not apply"),
        ({"patch": None}, "patch must be present"),
        ({"FAIL_TO_PASS": "test_bulk"}, "FAIL_TO_PASS is not a list"),
        ({"FAIL_TO_PASS": [f"{TESTS}::test_offline"]}, "fail here with its patch"),
        ({"FAIL_TO_PASS": [f"{TESTS}::test_small"]}, "pass here without its patch"),
        ({"model_patch": ""}, "this is a prediction"),
    ],
)
def test_an_instance_is_refused_by_its_cause(project, tmp_path, change, words):
    repo, instance = project
    (tmp_path / "set.jsonl").write_text(json.dumps({**instance, **change}))
    with local_bench() as sandboxes:
        [result] = imported(tmp_path / "set.jsonl", sandboxes, repository=repo.root)
    assert words in str(result.error)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("text", "words"),
    [("[{},", "is not valid JSON"), ("[1]", "other than JSON objects"), ("\n", "holds no task")],
)
def test_a_file_without_instances_is_refused(tmp_path, text, words):
    (tmp_path / "set.json").write_text(text)
    assert words in refusal("tasks", "import", "set.json", cwd=tmp_path)
