"""What a set-up command leaves behind, with real pip and a build back end that needs no network."""

import json

import pytest

from redhand.grading.commands import generated_files
from redhand.model import MemoryTree
from redhand.sandbox.contract import Needs
from redhand.shadow import write_tree
from support.cli import redhand
from support.sandboxes import opened, sh
from support.tasks import PYTHON_BUG, PYTHON_FIX, edits, python_task, write_files

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """\
import pathlib, zipfile

def build_wheel(folder, *_, **__):
    source = pathlib.Path({source!r})
    (source / "_version.py").write_text("VERSION = 1")
    pathlib.Path("build/lib").mkdir(parents=True)
    pathlib.Path("build/lib/stale.py").touch()
    files = {{f"shop/{{path.name}}": path.read_text() for path in source.glob("*.py")}}
    files["shop/_built.py"] = "BUILT = 2"
    files["shop-1.data/scripts/shop-tool"] = pathlib.Path("bin/shop-tool").read_text()
    info = {{
        "METADATA": "Metadata-Version: 2.1\\nName: shop\\nVersion: 1",
        "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true",
        "entry_points.txt": "[console_scripts]\\nshop = shop:main",
        "RECORD": "",
    }}
    files.update({{f"shop-1.dist-info/{{name}}": text for name, text in info.items()}})
    with zipfile.ZipFile(f"{{folder}}/shop-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "shop-1-py3-none-any.whl"
"""
INIT = "from shop import _built, _version\ndef main(): print({!r})\n"
TOOL = "#!python\nprint({!r})\n"
INSTALL = "pip install --no-index --no-build-isolation ."


def project(source):
    return {
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.format(source=source),
        "bin/shop-tool": TOOL.format("old"),
        f"{source}/__init__.py": INIT.format("old"),
    }


@pytest.mark.parametrize("source", ["shop", "lib"])
def test_the_workspace_runs_in_place_of_an_installed_copy(tmp_path, docker_backend, source):
    write_files(tmp_path, {**project(source), "src/release.py": "a = 1", "src/other.py": "b = 1"})
    site = "$(python3 -c \"import sysconfig; print(sysconfig.get_path('purelib'))\")"
    setup = f"{INSTALL}; cp src/release.py {site}; echo 'print(\"theirs\")' >{site}/other.py"
    environment = docker_backend.prepare(Needs(setup=setup, setup_folder=tmp_path), print)
    generated = generated_files(environment)
    assert set(generated) == {f"{source}/_built.py", f"{source}/_version.py"}
    changed = {f"{source}/__init__.py": INIT.format("new"), "bin/shop-tool": TOOL.format("new")}
    changed |= {"src/release.py": "print('new')", "src/other.py": "print('ours')"}
    with opened(docker_backend, environment) as (sandbox, folder):
        write_tree(MemoryTree({**generated, **edits(changed)}), folder)
        version = "import release, other; from importlib.metadata import *; print(version('shop'))"
        result = sh(sandbox, f'cd /; shop; shop-tool; python3 -c "{version}"')
    assert result.stdout.split() == [b"new", b"new", b"new", b"theirs", b"1"], result.stderr


@pytest.mark.parametrize("install", ["cp -r /app/shop $site", "echo /app >$site/shop.pth"])
def test_the_workspace_runs_in_place_of_a_copy_in_the_image(tmp_path, docker_backend, install):
    site = "site=$(python3 -c \"import sysconfig; print(sysconfig.get_path('purelib'))\")"
    write_files(tmp_path, {"src/shop/__init__.py": "print('old')", "other/main.py": ""})
    base = docker_backend.prepare(Needs(), print).id
    dockerfile = f"FROM {base}\nCOPY src /app\nRUN {site}; {install}\n"
    write_files(tmp_path, {"Dockerfile": dockerfile})
    image = docker_backend.prepare(Needs(dockerfile=tmp_path / "Dockerfile"), print).id
    unrelated = Needs(image=image, setup_folder=tmp_path / "other")
    assert docker_backend.prepare(unrelated, print).id == image
    environment = docker_backend.prepare(Needs(image=image, setup_folder=tmp_path), print)
    with opened(docker_backend, environment) as (sandbox, folder):
        write_tree(MemoryTree(edits({"src/shop/__init__.py": "print('new')"})), folder)
        assert sh(sandbox, "python3 -c 'import shop'").stdout == b"new\n"


def test_an_agent_tests_its_own_edits_and_is_graded_on_them(tmp_path, docker_backend):
    files = {f"workspace/{path}": text for path, text in project("src/shop").items()}
    files |= dict.fromkeys(["workspace/shop/__init__.py", "workspace/shop/prices.py"])
    files |= {"workspace/src/shop/prices.py": PYTHON_BUG, "solution/shop/prices.py": None}
    files |= {"solution/src/shop/prices.py": PYTHON_FIX}
    task = python_task(tmp_path, files=files, sources=["src"], setup=INSTALL)
    script = f"cat >src/shop/prices.py <<END\n{PYTHON_FIX}END\npytest -q; rm src/shop/_built.py"
    profile = f'[profiles.mine]\nagent = "command"\ncommand = {json.dumps(script)}\n'
    write_files(tmp_path, {"redhand.toml": profile})
    redhand("run", "--agent", "mine", "--tasks", task.root, "--out", "run", cwd=tmp_path)
    [record] = tmp_path.glob("run/attempts/*/*/*/record.json")
    attempt = json.loads(record.read_text())
    assert (attempt["outcome"], attempt["grade"]["visible"]["passed"]) == ("solved", True)
    assert "2 passed" in attempt["trajectory"]["final_message"]
    assert "_version.py" not in json.dumps(attempt["trajectory"]["steps"])
