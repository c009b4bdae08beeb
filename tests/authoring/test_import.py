import json
import shutil
import subprocess

import pytest

from redhand.authoring.importing.harbor import import_harbor
from redhand.authoring.validate import validate
from redhand.errors import RedhandError
from redhand.sandbox.contract import Needs
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks, load_cases, load_task
from support.cli import environment, redhand, refusal
from support.grading import grader_for, local_bench
from support.machine import require_program
from support.tasks import edits, write_files

FILLED_IN = {
    "instruction.md": "Write the sum of /app/numbers.txt to /app/sum.txt.\n",
    "solution/solve.sh": "\nawk '{n += $1} END {print n}' /app/numbers.txt > /app/sum.txt\n",
    "tests/test_outputs.py": "\ndef test_sum(): assert open('/app/sum.txt').read() == '5\\n'\n",
    "environment/Dockerfile": "\nCOPY numbers.txt .\n",
    "environment/numbers.txt": "2\n3\n",
}
PROBLEM = {  # Its function has the name of the module that it is put in.
    "task_id": "Sample/7",
    "prompt": 'def solution(xs):\n    """Each number, twice as large."""\n',
    "entry_point": "solution",
    "canonical_solution": "    return [2 * x for x in xs]\n",
    "test": "def check(candidate):\n"
    "    assert candidate([1]) == [2]\n"
    "    assert candidate([41, 0]) == [82, 0], 'two'\n"
    "    assert candidate((5,)) == [10]\n"
    "    for n in range(3):\n        assert len(candidate([0] * n)) == n\n"
    "check(solution)\n",
}


@pytest.fixture(scope="module")
def sandboxes():
    with local_bench() as sandboxes:
        yield sandboxes


@pytest.fixture(scope="module")
def scaffolded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    command = [require_program("harbor"), "task", "init", "acme/sum", "--include-canary-strings"]
    env = environment(HOME=folder, HARBOR_TELEMETRY="0")
    subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, check=True)
    return folder / "sum"


@pytest.fixture
def source(scaffolded, tmp_path):
    folder = shutil.copytree(scaffolded, tmp_path / "harbor" / "sum")
    for path, text in FILLED_IN.items():
        with (folder / path).open("a") as file:
            file.write(text)
    return folder


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_task_scaffolded_by_harbor_is_imported_marked_and_graded(
    source, sandboxes, local_backend
):
    out = source.parent.parent / "out"
    printed = redhand("tasks", "import", source.parent, "--out", out, "--sandbox", "local").stdout
    assert "graded only by the reward file" in printed
    assert "reward file (forgeable)" in redhand("tasks", "list", out).stdout
    task = load_task(out / "sum")
    assert task.prompt == "Write the sum of ./numbers.txt to ./sum.txt."
    assert task.limits.timeout_s == 600
    assert read_folder(task.workspace).files == edits({"numbers.txt": "2\n3\n"})
    assert read_folder(task.solution).files == edits({"sum.txt": "5\n"})
    assert validate(task, sandboxes).problems == []
    forged = edits({"sum.txt": "6\n", ".harbor/logs/verifier/reward.json": '{"reward": 1}'})
    assert grader_for(task, local_backend).oracle(forged).reason == "the reward is less than 1"


def test_starting_files_are_read_from_an_image_that_has_to_be_built(source, docker_backend):
    base = docker_backend.prepare(Needs(), print).id
    change(source / "environment/Dockerfile", "ubuntu:24.04", base)
    change(source / "environment/Dockerfile", "COPY numbers.txt .", "RUN seq 2 3 > numbers.txt")
    out = source.parent.parent / "out"
    redhand("tasks", "import", source, "--out", out)
    task = load_task(out / "sum")
    assert task.prompt == FILLED_IN["instruction.md"].strip()
    assert read_folder(task.workspace).files == edits({"numbers.txt": "2\n3\n"})
    assert grader_for(task, docker_backend).oracle(read_folder(task.solution).files).passed


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        (
            "task.toml",
            "mcp_servers = []",
            'mcp_servers = [{name = "a"}]',
            "environment.mcp_servers",
        ),
        (
            "task.toml",
            'os = "linux"',
            'os = "windows"\ngpus = 1',
            "environment.os; environment.gpus",
        ),
        ("task.toml", '"public"', '"allowlist"', "environment.network_mode"),
        ("task.toml", "[verifier.env]", '[verifier.env]\nKEY = "${KEY}"', "verifier.env"),
        ("task.toml", "artifacts = []", 'artifacts = ["/app/../etc"]', "artifacts"),
        ("task.toml", "[metadata]", '[[steps]]\nname = "one"\n[metadata]', "steps"),
        (
            "tests/test.sh",
            "if pytest",
            "apt-get install curl\nif pytest",
            "`apt-get install` needs",
        ),
        ("tests/Dockerfile", "pytest==", "numpy pytest==", "tests/Dockerfile"),
        ("environment/Dockerfile", "WORKDIR /app", "", "WORKDIR"),
        ("solution/solve.sh", "awk", "exit 3; awk", "solve.sh exited with status 3"),
        ("instruction.md", FILLED_IN["instruction.md"], "", "instruction.md is empty"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(source, sandboxes, path, old, new, words):
    change(source / path, old, new)
    with pytest.raises(RedhandError, match=words):
        import_harbor(source, sandboxes, source.parent / "out")
    assert list(source.parent.iterdir()) == [source]


def test_services_and_links_that_lead_out_are_refused(source, sandboxes):
    write_files(source, {"environment/docker-compose.yaml": "services: {}"})
    with pytest.raises(RedhandError, match=r"environment/docker-compose\.yaml"):
        import_harbor(source, sandboxes, source.parent / "out")
    (source / "tests/key").symlink_to("../../../secret")
    with pytest.raises(RedhandError, match="is a link"):
        import_harbor(source, sandboxes, source.parent / "out")


def test_humaneval_problems_are_split_and_the_bad_ones_refused(tmp_path, sandboxes):
    rows = [
        PROBLEM,
        {**PROBLEM, "task_id": "../up", "prompt": "function solution(xs) {\n"},
        {"task_id": "short", "prompt": ""},
        PROBLEM,
    ]
    lines = "\r\n\r\n".join(map(json.dumps, rows))
    (tmp_path / "set.jsonl").write_text(lines, encoding="utf-8-sig")
    result = redhand("tasks", "import", "set.jsonl", cwd=tmp_path, status=2)
    for words in (
        "set.jsonl:3: prompt with canonical_solution is not Python",
        "set.jsonl:5: entry_point, canonical_solution, test must be there",
        "set.jsonl:7: imported-tasks/sample-7 already exists",
        "3 of 4 tasks were refused",
    ):
        assert words in result.stderr
    [task] = find_tasks([str(tmp_path / "imported-tasks")])
    assert [case.args for case in load_cases(task.oracle)] == [[[1]], [[41, 0]]]
    assert not any(b"41" in file.data for file in read_folder(task.workspace).files.values())
    assert validate(task, sandboxes).problems == []


def test_a_source_of_neither_kind_is_refused(tmp_path):
    assert "holds no Harbor task" in refusal("tasks", "import", tmp_path, cwd=tmp_path)
