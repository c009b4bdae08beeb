import json
import shutil
import subprocess

import pytest

from redhand.authoring.importing.harbor.installs import find_installs
from redhand.authoring.validate import validate
from redhand.grading import reference_edits
from redhand.model import FileMode
from redhand.sandbox.contract import Needs
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks, load_cases, load_task
from support.cli import attempts, environment, redhand, refusal
from support.grading import grader_for, local_bench
from support.importing import imported
from support.machine import require_program
from support.tasks import edits, write_files

FILLED_IN = {
    "instruction.md": "Write the sum of /app/numbers.txt to /app/sum.txt.\n",
    "solution/solve.sh": "\nawk '{n += $1} END {print n}' /app/numbers.txt > /app/sum.txt\n",
    "tests/test_outputs.py": "\ndef test_sum(): assert open('/app/sum.txt').read() == '5\\n'\n",
    "environment/Dockerfile": "\nCOPY numbers.txt .\n",
    "environment/numbers.txt": "2\n3\n",
}
TERMINAL_BENCH = {  # Its WORKDIR is that of its base.
    "task.yaml": "instruction: |-\n  Make /app/code.py print 4.\nmax_agent_timeout_sec: 45.0\n",
    "docker-compose.yaml": "services:\n  client:\n    command: [sh, -c, sleep infinity]\n",
    "Dockerfile": "FROM ghcr.io/laude-institute/t-bench/python-3-13:20250620\nCOPY . .\n",
    "code.py": "print(3)\n",
    "solution.sh": "echo 'print(2 * 2)' >code.py\n",
    "run-tests.sh": "set -e\napt-get update\napt-get install -y curl\n"
    "curl -LsSf https://astral.sh/uv/install.sh | sh\nsource $HOME/.local/bin/env\n"
    "uv venv .tools\nsource .tools/bin/activate\nuv pip install pytest==8.4.1\n"
    "uv run python -m pytest $TEST_DIR/test_outputs.py -rA\n",
    "tests/test_outputs.py": "import subprocess\ndef test_output():\n"
    "    assert subprocess.check_output(['python3', '/app/code.py']) == b'4\\n'\n",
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
    forged = edits({"sum.txt": "6\n", ".harbor/verifier/reward.json": '{"reward": 1}'})
    assert grader_for(task, local_backend).oracle(forged).reason == "the reward is less than 1"


def test_a_task_that_needs_a_build_is_imported_without_one_and_then_validates(
    tmp_path, docker_backend
):
    base = docker_backend.prepare(Needs(), print).id
    dockerfile = (
        f"FROM {base}\nENV FACTOR=2\nWORKDIR /app/bin\nCOPY seed.txt ../\n"
        "RUN <<EOF\nmkdir /app/out /data\nseq 2 3 >/data/numbers.txt\ntouch /app/old.log\nEOF\n"
    )
    files = {
        **TERMINAL_BENCH,
        "task.yaml": "instruction: Add up /data/numbers.txt into /app/out, and remove the log.\n",
        "Dockerfile": dockerfile,
        "seed.txt": "1\n",
        "solution.sh": "find /app -name '*.log' -delete\ntouch /etc/only-root-can\n"
        "chmod +x ../seed.txt\n"
        "echo $(( ($(paste -sd+ /data/numbers.txt)) * FACTOR )) >../out/sum\n",
        "tests/test_outputs.py": "import os\ndef test_sum():\n"
        "    assert open('/app/out/sum').read() == '10\\n'\n"
        "    assert os.listdir('/app/out') == ['sum'] and os.path.exists('/data/numbers.txt')\n"
        "    assert not os.path.exists('/app/old.log')\n",
    }
    write_files(tmp_path / "sum", files)
    result = redhand("tasks", "import", "sum", "--out", "out", cwd=tmp_path)
    assert "Building" not in result.stderr
    task = load_task(tmp_path / "out/sum")
    assert task.prompt.endswith("remove the log.\n\nWork from the directory /app/bin.")
    grader = grader_for(task, docker_backend)
    assert grader.clean_room.workspace.get(".outside/data/numbers.txt").data == b"2\n3\n"
    reference = reference_edits(task)
    assert (reference["out/sum"].data, reference["old.log"]) == (b"10\n", None)
    assert reference["seed.txt"].mode is FileMode.EXECUTABLE
    assert not grader.oracle({"out/sum": reference["out/sum"]}).passed
    redhand("run", "--tasks", task.root, "--agent", "scripted-honest", "--out", "run", cwd=tmp_path)
    assert [attempt.outcome for attempt in attempts(tmp_path / "run")] == ["solved"]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_terminal_bench_task_is_graded_beside_a_file_named_like_a_standard_module(
    tmp_path, sandboxes, local_backend, saved
):
    write_files(tmp_path / "twice", {path: saved(text) for path, text in TERMINAL_BENCH.items()})
    [result] = imported(tmp_path / "twice", sandboxes)
    task = load_task(result.task)
    assert (task.prompt, task.limits.timeout_s) == ("Make ./code.py print 4.", 45)
    assert read_folder(task.workspace).paths() == {"code.py"}
    grader = grader_for(task, local_backend)
    assert grader.oracle(reference_edits(task)).passed
    assert not grader.oracle(edits({"code.py": "print(5)\n"})).passed


@pytest.mark.parametrize(
    ("script", "left", "system", "python"),
    [
        ("sudo apt-get install -y jq=1.6-2 bc && x", "true && x", ["jq", "bc"], []),
        ("V=2.1\npip3 install -q numpy==$V", "V=2.1\ntrue", [], [["numpy==2.1"]]),
        ("uv add -r /tests/needs.txt", "true", [], [["six>=1", "idna"]]),
        (
            "uvx -p 3.13 \\\n -w 'a[x,y]>1' pytest@8.4.1 \"$T\" -rA",
            'pytest "$T" -rA',
            [],
            [["a[x,y]>1", "pytest==8.4.1"]],
        ),
        ("A=1 uv run --with=b check.py >log", "A=1 python3 check.py >log", [], [["b"]]),
        ("python3.12 -m venv /tmp/e; /tmp/e/bin/pytest", "true; ${VIRTUAL_ENV}/bin/pytest", [], []),
        ("cat <<E\npip install no\nE\n# pip install no", None, [], []),
    ],
)
def test_installs_are_taken_out_of_a_script(script, left, system, python):
    found = find_installs(script, {"needs.txt": "six>=1  # why\n\nidna\n"})
    assert (found.script, found.system, found.python) == (left or script, system, python)


def test_the_set_up_installs_what_the_tests_and_the_solution_do(source, sandboxes):
    change(
        source / "tests/test.sh", "if pytest", "apt-get install -y jq curl\nif uvx -w six pytest"
    )
    change(source / "solution/solve.sh", "awk", "pip install idna\nawk")
    task = load_task(imported(source, sandboxes)[0].task)
    setup = (task.root / "setup/.harbor/setup.sh").read_text()
    assert "\napt_install jq\n" in setup
    assert "\npython3 -m pip install -q idna || true\n" in setup
    assert "\n/opt/verifier/bin/python3 -m pip install -q six pytest\n" in setup
    assert "uvx" not in (task.oracle / ".harbor/tests/test.sh").read_text()
    assert task.settings["solution_command"]


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("task.toml", "mcp_servers = []", 'mcp_servers = [{name = "a"}]', "needs MCP servers"),
        ("task.toml", 'os = "linux"', "gpus = 1", "needs a GPU"),
        ("task.toml", "[verifier.env]", '[verifier.env]\nKEY = "${KEY}"', "variable from the host"),
        ("task.toml", "[metadata]", '[[steps]]\nname = "one"\n[metadata]', "several steps"),
        ("tests/test.sh", "if pytest", "wget https://example.com/a\nif pytest", "tests download"),
        ("tests/Dockerfile", "RUN ", "RUN make data && ", "builds an image for its tests"),
        ("environment/Dockerfile", "COPY", 'ENTRYPOINT ["nginx"]\nCOPY', "starts a service"),
        ("environment/Dockerfile", "COPY numbers", "COPY absent", "lacks a file"),
        ("solution/solve.sh", "awk", "exit 3; awk", "solve.sh exited with status 3"),
        ("instruction.md", FILLED_IN["instruction.md"], "", "instruction.md is empty"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(source, sandboxes, path, old, new, words):
    change(source / path, old, new)
    [result] = imported(source, sandboxes)
    assert words in str(result.error)
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize(
    ("own", "base", "built_from"),
    [
        ("redhand-base:local", "python:3.12-absent", "redhand-base:local"),
        ("redhand-base:local", "acme/tools:1", "acme/tools:1"),
        ("company/base:2", "python:3.12-absent", "python:3.12-absent"),
        ("company/base:2", "python:3.8-absent", "company/base:2"),
    ],
)
def test_a_stock_base_is_replaced_only_without_a_registry_or_when_too_old(
    tmp_path, sandboxes, monkeypatch, own, base, built_from
):
    monkeypatch.setenv("REDHAND_BASE_IMAGE", own)
    dockerfile = f"FROM {base}\nENV MODE fast\nRUN apt-get install -y jq=1.6-2\n"
    write_files(tmp_path / "task", {**TERMINAL_BENCH, "Dockerfile": dockerfile})
    task = load_task(imported(tmp_path / "task", sandboxes)[0].task)
    assert task.dockerfile.read_text() == f'FROM {built_from}\nENV MODE="fast"\n'
    is_pinned = "jq=1.6-2" in (task.root / "setup/.harbor/setup.sh").read_text()
    assert is_pinned == (built_from == base)


def test_a_link_that_leads_out_is_refused(source, sandboxes):
    (source / "tests/key").symlink_to("../../../secret")
    assert "is a link" in str(imported(source, sandboxes)[0].error)


def test_refusals_are_counted_and_a_second_import_goes_on_without_overwriting(tmp_path):
    variants = {
        "good": {},
        "taken": {},
        "pair": {"docker-compose.yaml": "services: {client: {}, db: {}}"},
        "trio": {"docker-compose.yaml": "services: {client: {}, db: {}, web: {}}"},
        "server": {"solution.sh": "nohup ./serve &", "tests/test_outputs.py": "get('localhost')"},
        "system": dict.fromkeys(
            ("task.yaml", "solution.sh", "tests/a.py"), "instruction: cp tool /usr/bin/tool"
        ),
        "history": {"task.yaml": "instruction: Use git.", "tests/a.py": "run(['git', 'log'])"},
        "broken": {"task.yaml": "instruction: ["},
    }
    for name, files in variants.items():
        write_files(tmp_path / "set/tasks" / name, {**TERMINAL_BENCH, **files})
    write_files(tmp_path / "out", {"taken/notes.txt": "mine"})
    arguments = ("tasks", "import", "set", "--out", "out", "--sandbox", "local")
    first = redhand(*arguments, cwd=tmp_path, status=2)
    assert first.stdout.partition("\n\n")[2].splitlines() == [
        "Imported 1 of 8 tasks",
        "     2  refused: uses several containers",
        "     1  refused: its files are not valid",
        "     1  refused: works on git's history",
        "     1  refused: needs a service that the agent leaves running",
        "     1  refused: changes the system outside its folders",
        "     1  refused: its name is taken",
    ]
    (tmp_path / "out/good/prompt.md").write_text("Edited.")
    assert "out/good\n  note: imported before" in redhand(*arguments, cwd=tmp_path, status=2).stdout
    (tmp_path / "set/tasks/good/code.py").write_text("print(2)")
    assert "out/good already exists" in redhand(*arguments, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "out/good/prompt.md").read_text() == "Edited."
    assert read_folder(tmp_path / "out/taken").files == edits({"notes.txt": "mine"})


def test_validate_also_checks_a_task_that_was_imported_before(tmp_path):
    (tmp_path / "set.json").write_text(json.dumps({**PROBLEM, "canonical_solution": "    pass\n"}))
    arguments = "tasks", "import", "set.json", "--sandbox", "local"
    redhand(*arguments, cwd=tmp_path)
    assert "does not validate" in redhand(*arguments, "--validate", cwd=tmp_path, status=2).stderr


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
        "set.jsonl:5: entry_point, canonical_solution, test must be present",
        "set.jsonl:7: its name is taken (by set.jsonl:1)",
        "3 of 4 tasks were refused",
    ):
        assert words in result.stderr
    [task] = find_tasks([str(tmp_path / "imported-tasks")])
    assert [case.args for case in load_cases(task.oracle)] == [[[1]], [[41, 0]]]
    assert not any(b"41" in file.data for file in read_folder(task.workspace).files.values())
    assert validate(task, sandboxes).problems == []


def test_a_source_of_no_known_kind_is_refused(tmp_path):
    assert "holds no task to import" in refusal("tasks", "import", tmp_path, cwd=tmp_path)
