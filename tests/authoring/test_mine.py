import subprocess

import pytest

from redhand.authoring.mining.splitting import functions_in, without
from redhand.model import File
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks
from support.cli import environment, redhand, refusal
from support.grading import grader_for
from support.tasks import PYTHON_BUG, PYTHON_FIX, edits, write_files

SOURCE, TESTS = "src/shop/prices.py", "tests/test_prices.py"
SMALL = "from shop.prices import total\n\n\ndef test_small():\n    assert total(2, 2) == 4\n"
BULK = f"""{SMALL}

def test_bulk():
    assert total(250, 12) == 2700


def test_threshold():
    assert total(131, 10) == 1179


def test_needs_a_server():
    raise ConnectionError
"""
SEVEN = f"{BULK}\n\ndef test_seven():\n    assert total(1, 7) == 6\n"
SEVEN_FIX = PYTHON_FIX.replace("    amount =", "    count -= count == 7\n    amount =")
HISTORY = {
    "Start": {"src/shop/__init__.py": "", SOURCE: PYTHON_BUG, TESTS: SMALL},
    "Discount bulk orders\n\nTen or more.\n\nSigned-off-by: A <a@example.com>": {
        SOURCE: PYTHON_FIX,
        TESTS: BULK,
        "CHANGES.md": "Discounts",
    },
    "Describe it": {"README.md": "From the future"},
    "Give the seventh away": {SOURCE: SEVEN_FIX, TESTS: SEVEN},
    "Tidy": {SOURCE: f"{SEVEN_FIX}\n", TESTS: SEVEN.replace("2, 2) == 4", "3, 2) == 6")},
    "Use a library": {SOURCE: f"import absent_library\n{SEVEN_FIX}", TESTS: SEVEN},
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return committed(tmp_path_factory.mktemp("history") / "my shop", HISTORY)


def committed(folder, history):
    env = environment(GIT_CONFIG_GLOBAL="/dev/null")
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for message, files in history.items():
        write_files(folder, files)
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", message]):
            subprocess.run([*git, *arguments], check=True, env=env, capture_output=True)
    return folder


def test_a_history_becomes_tasks_and_reasons(repository, tmp_path):
    printed = redhand("tasks", "mine", repository, "--out", tmp_path, "--sandbox", "local").stdout
    for words in (
        "Start: has no parent",
        "Describe it: changes no Python source",
        "away: only one test goes from red to green",
        "Tidy: no test that it edits goes from red to green",
        "No module named 'absent_library'",
        "Kept 1 of 6 commits",
    ):
        assert words in printed
    [task] = find_tasks([str(tmp_path)])
    assert list(tmp_path.iterdir()) == [task.root]
    assert task.prompt.startswith("Discount bulk orders\n\nTen or more.\n\nMake that change,")
    workspace = read_folder(task.workspace)
    assert set(workspace.paths()) == {"src/shop/__init__.py", SOURCE, TESTS}
    assert not (task.workspace / ".git").exists()
    assert workspace.get(SOURCE).data.decode() == PYTHON_BUG
    assert workspace.get(TESTS).data.decode() == BULK.split("\n\ndef test_threshold")[0]
    assert (task.oracle / TESTS).read_text() == BULK.split("\n\ndef test_needs")[0]


def test_a_mined_task_takes_any_fix_that_breaks_nothing_else(tmp_path, local_backend):
    tests, source, helper = "tests/[v1]/test_prices[eu].py", "shop/prices.py", "lib/money.py"
    flaky = f"""

def test_flaky():
    with open({str(tmp_path / "runs")!r}, "a") as runs:
        assert runs.tell() * runs.write(".") != 3
"""
    start = {
        source: "from lib.money import total\n",
        helper: f"{PYTHON_BUG}UNIT = 'cents'\n",
        "tests/test_unit.py": "from lib import money\ndef test_unit(): assert money.UNIT",
    }
    history = {"Start": start, "Discount": {source: PYTHON_FIX, tests: BULK + flaky}}
    options = ("--out", tmp_path / "out", "--sandbox", "local")
    printed = redhand("tasks", "mine", committed(tmp_path / "shop", history), *options).stdout
    assert "Kept 1 of 2" in printed, printed
    [task] = find_tasks([str(tmp_path / "out")])
    assert "test_flaky" not in (task.oracle / tests).read_text()
    grader = grader_for(task, local_backend)
    assert grader.oracle(edits({helper: f"{PYTHON_FIX}UNIT = 'cents'\n"})).passed
    assert "other 1 tests no longer pass" in grader.oracle(edits({helper: PYTHON_FIX})).reason


def test_only_tests_that_need_a_new_name_are_held_out(tmp_path):
    tests = f"""{SMALL.replace("import total", "import fee, total")}
def test_fee(): assert fee(1) == 2
def test_unrelated(): assert total(3, 3) == 9
def test_large_fee(): assert fee(50) == 51
"""
    fix = {SOURCE: f"{PYTHON_BUG}def fee(n): return n + 1\n", TESTS: tests}
    history = committed(tmp_path / "shop", {"Start": HISTORY["Start"], "Charge a fee": fix})
    printed = redhand("tasks", "mine", history, "--out", tmp_path / "out", "--sandbox", "local")
    assert "forgeable" not in printed.stdout
    [task] = find_tasks([str(tmp_path / "out")])
    assert (task.workspace / TESTS).read_text() == tests.split("def test_large")[0]


def test_a_set_up_command_supplies_what_the_tests_need(repository, tmp_path, docker_backend):
    site = "$(python3 -c \"import sysconfig; print(sysconfig.get_path('purelib'))\")"
    setup = f'touch "{site}/absent_library.py"'
    printed = redhand(
        "tasks", "mine", repository, "--max-commits", 1, "--setup", setup, cwd=tmp_path
    )
    assert "Use a library: no test that it edits goes from red to green" in printed.stdout


def test_wrong_use(repository, tmp_path):
    assert "Name a git repository" in refusal("tasks", "mine", tmp_path, cwd=tmp_path)
    assert "names no commits" in refusal("tasks", "mine", repository, "--rev=--all", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_function_is_taken_out_with_its_decorators_and_comments():
    code = b"""\
LIMIT = 1  # Stays.
# Tells the answer.
@mark(1)
def test_a(): ...

class TestOnly:
    def test_b(self): ...

    async def test_c(self): ...

class TestSome:
    def test_d(self): ...

    def test_e(self): ...
"""
    names = list(functions_in("t.py", File(code)))
    assert names[:2] == ["t.py::test_a", "t.py::TestOnly::test_b"]
    assert without("t.py", File(code), names[:4]).data == (
        b"LIMIT = 1  # Stays.\n\nclass TestOnly:\n    pass\n\n"
        b"class TestSome:\n\n    def test_e(self): ...\n"
    )
