"""A forked `python3 -m pytest` cannot be told from one that was started afresh."""

import sys
from pathlib import Path

import psutil
import pytest

from redhand.sandbox.contract import Ending
from support.cli import eventually
from support.sandboxes import opened, prepared, running, sh, unique_sleep

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PYTEST = ["python3", "-m", "pytest", "-qs", "-p", "no:cacheprovider"]
STATE = """import gc, importlib.util, os, signal, site, sys, sysconfig, tempfile

def test_state():
    state = [
        sys.path, sys.argv, sys.orig_argv, sys.prefix, sys.executable, sys.flags, gc.isenabled(),
        sysconfig.get_paths(), site.getsitepackages(), tempfile.gettempdir(), sys.stdout.encoding,
        sorted(item for item in os.environ.items() if item[0] not in ("_", "SHLVL")),
        len(os.listdir("/proc/self/fd")), importlib.util.find_spec("redhand"),
        [str(signal.getsignal(number)) for number in range(1, 32)],
        sorted(set(vars(sys.modules["__main__"])) - {"__annotations__"}),
    ]
    print(*state, sep="\\n", file=open("state", "w"))
    print("pytest" not in open("/proc/self/cmdline").read(), file=open("forked", "w"))
"""


@pytest.fixture(scope="module")
def site():
    return prepared("local")


def run(sandbox, workspace, **env):
    assert sandbox.exec(PYTEST, env=env).ok
    return (workspace / "forked").read_text() == "True\n", (workspace / "state").read_text()


def test_a_fork_has_the_state_of_a_new_interpreter(site):
    with opened(*site) as (sandbox, workspace):
        (workspace / "test_state.py").write_text(STATE)
        forked, state = run(sandbox, workspace)
        assert sh(sandbox, " ".join(PYTEST)).ok
        assert forked
        assert (workspace / "forked").read_text() == "False\n"
        assert state == (workspace / "state").read_text()


@pytest.mark.parametrize("name", ["pytest.py", "argparse.py", "pluggy/__init__.py"])
def test_a_file_in_the_workspace_still_shadows_a_module(site, name):
    with opened(*site) as (sandbox, workspace):
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text("import os; os._exit(42)")
        assert sandbox.exec(PYTEST).exit_code == 42


def test_a_variable_or_a_package_that_acts_at_start_up_gets_a_new_interpreter(site):
    with opened(*site) as (sandbox, workspace):
        (workspace / "test_state.py").write_text(STATE)
        assert not run(sandbox, workspace, PYTHONHASHSEED="1")[0]
        [packages] = Path(sandbox.home).parent.glob("python/lib/*/site-packages")
        (packages / "sitecustomize.py").write_text("import os; os._exit(42)")
        assert sandbox.exec(PYTEST).exit_code == 42


@pytest.mark.parametrize(
    "ending",
    [
        "import atexit; atexit.register(os._exit, 42)",
        "class Last:\n def __del__(_, end=os._exit): end(42)\nos.sys.last = Last()",
    ],
    ids=["atexit", "finalizer"],
)
def test_a_fork_ends_as_a_program_does(site, ending):
    with opened(*site) as (sandbox, workspace):
        (workspace / "conftest.py").write_text(f"import os\n{ending}")
        assert sandbox.exec(PYTEST).exit_code == sh(sandbox, " ".join(PYTEST)).exit_code == 42


def test_one_run_leaves_nothing_for_the_next(site):
    test = "import pytest\ndef test(): assert not hasattr(pytest, 'mine'); pytest.mine = 1"
    supervisors = set()
    for _ in range(3):
        with opened(*site) as (sandbox, workspace):
            (workspace / "test_it.py").write_text(test)
            assert sandbox.exec(PYTEST).ok
            supervisors.add(sh(sandbox, "echo $PPID").stdout)
    assert len(supervisors) == 1


def test_a_supervisor_that_died_while_idle_is_replaced(site):
    with opened(*site) as (sandbox, _):
        supervisor = psutil.Process(int(sh(sandbox, "echo $PPID").stdout))
    supervisor.kill()
    with opened(*site) as (sandbox, _):
        assert sh(sandbox, "true").ok


def test_a_fork_that_kills_its_supervisor_is_ended_with_its_children(site):
    sleep = unique_sleep()
    code = f"""import os, time
os.system("setsid {sleep} &")
print(os.getpid(), file=open("pid", "w"), flush=True)
os.kill(os.getppid(), 9)
time.sleep(600)"""
    with opened(*site):
        pass  # So that the next sandbox gets a used supervisor.
    with opened(*site) as (sandbox, workspace):
        (workspace / "conftest.py").write_text(code)
        assert sandbox.exec(PYTEST).ending is Ending.EXITED
        command_line = Path("/proc", (workspace / "pid").read_text().strip(), "cmdline")
        eventually(lambda: not (command_line.exists() and command_line.read_bytes()))
        assert not running(sleep)
