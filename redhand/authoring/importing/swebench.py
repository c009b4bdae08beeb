"""SWE-bench instances, from a clone of their repository or from their published images."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from redhand.authoring.importing.drafts import Draft, Refused, bundled
from redhand.authoring.mining.changes import Change
from redhand.authoring.mining.commits import git_folder, last_tag, list_commits
from redhand.authoring.mining.environments import Environment, Environments, Recipe
from redhand.authoring.mining.trial import first_error
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.writing import under
from redhand.errors import RedhandError, SandboxFault
from redhand.git.process import Git
from redhand.grading.commands import generated_files
from redhand.grading.junit import run_junit
from redhand.grading.sandbox import GradingSandbox, output_of
from redhand.grading.suite import PASSED, SuiteRun
from redhand.model import EditedTree, Edits, File, Limits, MemoryTree, Tree
from redhand.sandbox.contract import Needs
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import History, read_folder, write_tree
from redhand.shadow.creation import make_git_folder
from redhand.trajectory.edits.patches import read_unified

_TEXTS = ("instance_id", "repo", "base_commit", "problem_statement", "patch", "test_patch")
_COMMAND = "python .swebench/run.py"
_UNFINISHED = "its tests do not finish here"
_REMEDY = "With --repo, give --setup a command that installs what they need."
_LIMITS = Limits(test_timeout_s=600, memory_mb=4096, workspace_mb=2048)
# `python3` stays the image's newer one, which redhand needs.
_DOCKERFILE = "FROM {image}\nENV PATH=/opt/project/bin:$PATH\n"
_IMAGE_SETUP = """\
python=/opt/miniconda3/envs/testbed/bin/python
[ -x $python ] || python=$(command -v python || command -v python3)
[ -f /testbed/tests/runtests.py ] || $python -c 'import pytest' || $python -m pip install pytest
mkdir -p /opt/project/bin
printf '#!/bin/sh\\nexec %s "$@"\\n' $python >/opt/project/bin/python
printf '#!/bin/sh\\nexec %s -m pytest "$@"\\n' $python >/opt/project/bin/pytest
chmod -R a+rx /opt/project
rm -rf /testbed/.git
cp -a /testbed/. .
rm -rf /testbed
ln -s /workspace /testbed
"""
_CHECK_OUT = (
    "export GIT_DIR=/testbed/.git GIT_WORK_TREE=$PWD GIT_INDEX_FILE=/tmp/index;"
    ' git read-tree "$0" && git checkout-index --all'
)


@dataclass(frozen=True)
class Instance:
    record: Mapping[str, Any]
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @property
    def image(self) -> str:
        name = self.record["instance_id"].lower().replace("__", "_1776_")
        image = self.record.get("image") or self.record.get("image_name")
        image = str(image or f"swebench/sweb.eval.x86_64.{name}:latest")
        if not re.fullmatch(r"\w[\w./:@-]*", image):
            raise RedhandError(
                f"{image!r} is not a valid image name", "Correct `image` or `instance_id`."
            )
        return image


class Instances:
    """Those of one repository are read together, so that they can share images. Thread-safe."""

    def __init__(
        self, repository: Path | None, setup: str | None, sandboxes: TaskSandboxes, stack: ExitStack
    ) -> None:
        self.records: list[Mapping[str, Any]] = []
        self._repository, self._sandboxes, self._stack = repository, sandboxes, stack
        self._recipe, self._lock = Recipe(setup, image=sandboxes.image), Lock()
        self._histories: dict[Path, History] = {}
        self._environments: dict[str, Environments] = {}
        if setup:
            sandboxes.prefer_docker()

    def add(self, record: Mapping[str, Any]) -> Callable[[], Draft]:
        self.records.append(record)
        return partial(self._convert, record)

    def _convert(self, record: Mapping[str, Any]) -> Draft:
        instance = _read_instance(record)
        self._sandboxes.tell(f"Trying {record['instance_id']}")
        if self._repository is None:
            return self._from_image(instance)
        with self._lock:
            change, environments = self._change(record), self._shared(record)
        failure = None
        for environment in environments.for_change(change, ("pytest",)):
            if isinstance(environment, RedhandError):
                failure = Refused("its dependencies do not install", environment.cause)
                continue
            try:
                return self._draft(instance, change.parent, environment)
            except Refused as refusal:
                if refusal.reason == _UNFINISHED:  # Another set-up would take as long.
                    raise
                failure = refusal
        raise failure or Refused("its dependencies do not install")

    def _clone(self, record: Mapping[str, Any]) -> Path:
        """`--repo` is the clone itself, or a folder with one for each repository."""
        root, name = self._repository or Path(), record["repo"]
        places = (root / name.replace("/", "__"), root / name, root / name.rpartition("/")[2])
        return git_folder(next((place for place in places if (place / ".git").exists()), root))

    def _change(self, record: Mapping[str, Any]) -> Change:
        git = self._clone(record)
        try:
            [commit] = list_commits(git, record["base_commit"], 1)
        except RedhandError as error:
            detail = f"{record['base_commit'][:12]} of {record['repo']}"
            raise Refused("--repo lacks its commit", detail, "Fetch its whole history.") from error
        if git not in self._histories:
            self._histories[git] = self._stack.enter_context(History(git))
        base = self._histories[git].tree(record["base_commit"])
        return Change(commit, base, _applied(base, record, "test_patch"), {}, {}, {})

    def _shared(self, record: Mapping[str, Any]) -> Environments:
        if (name := record["repo"]) not in self._environments:
            changes = []
            for other in (other for other in self.records if other.get("repo") == name):
                with suppress(RedhandError):  # It is refused when its own turn comes.
                    changes.append(self._change(_read_instance(other).record))
            changes.sort(key=lambda change: change.commit.day, reverse=True)
            tag = partial(last_tag, self._clone(record))
            made = Environments(changes, self._recipe, self._sandboxes, tag, self._stack)
            self._environments[name] = made
        return self._environments[name]

    def _from_image(self, instance: Instance) -> Draft:
        """The image's history may hold the fix, so only the base commit's files are taken."""
        sandboxes, original = self._sandboxes, Needs(image=instance.image)
        sandboxes.prefer_docker()
        try:
            sandboxes.prepare(original)
        except SandboxFault:
            raise
        except RedhandError as error:
            raise Refused(
                "its image is not available", error.cause, "Give --repo a clone."
            ) from error
        with sandboxes.sandbox(original, MemoryTree({}), _LIMITS) as (sandbox, folder):
            argv = ["sh", "-c", _CHECK_OUT, instance.record["base_commit"]]
            result = sandbox.exec(argv, timeout=_LIMITS.test_timeout_s)
            base = read_folder(folder)
        if not result.ok:
            raise Refused("its image lacks its commit", output_of(result).strip()[-200:])
        dockerfile, text = "environment/Dockerfile", _DOCKERFILE.format(image=instance.image)
        files = {dockerfile: File(text.encode()), "setup/.gitkeep": File(b"")}
        keys = {"dockerfile": dockerfile, "setup": _IMAGE_SETUP, "setup_folder": "setup"}
        with scratch_folder() as home:
            write_tree(MemoryTree(files), home)
            needs = Needs(
                dockerfile=home / dockerfile, setup=_IMAGE_SETUP, setup_folder=home / "setup"
            )
            return self._draft(instance, base, Environment(needs, keys, files))

    def _draft(self, instance: Instance, base: Tree, environment: Environment) -> Draft:
        """The lists were made elsewhere, so they are tried in this environment."""
        record, needs = instance.record, environment.needs
        fix, tests = _applied(base, record, "patch"), _applied(base, record, "test_patch")
        listed = list(dict.fromkeys([*instance.fail_to_pass, *instance.pass_to_pass]))
        oracle = {**tests, **_runner(EditedTree(base, tests), tests, listed)}
        after = self._run(needs, EditedTree(base, {**fix, **oracle}))
        if after.cut_short:
            raise Refused(_UNFINISHED, f"they {after.cut_short}", _REMEDY)
        passed = {test for test in listed if after.tests.get(f"tests::{test}") == PASSED}
        if failed := [test for test in instance.fail_to_pass if test not in passed]:
            error = first_error(after.explain([f"tests::{failed[0]}"]))
            detail = f"{failed[0]}: {error or 'it did not pass'}"
            raise Refused("its FAIL_TO_PASS tests fail here with its patch", detail, _REMEDY)
        before = self._run(needs, EditedTree(base, oracle))
        if all(before.tests.get(f"tests::{test}") == PASSED for test in instance.fail_to_pass):
            raise Refused("its FAIL_TO_PASS tests pass here without its patch")
        notes = []
        if lost := [test for test in listed if test not in passed]:
            notes = [f"{len(lost)} PASS_TO_PASS tests do not pass here, and go ungraded: {lost[0]}"]
        statement = record["problem_statement"].replace("\r\n", "\n").strip()
        keys = {
            "title": statement.partition("\n")[0][:100],
            "runner": "junit",
            "sources": ["."],
            "oracle_command": _COMMAND,
            "allow": [f"{path}:rewrite" for path in _rewritten(record["test_patch"])],
            "delete": [path for path, file in fix.items() if file is None],
            **environment.keys,
            "limits": {k: v for k, v in vars(_LIMITS).items() if v != getattr(Limits, k)},
        }
        files = {
            "prompt.md": f"Resolve this issue in the repository.\n\n{statement}\n",
            **under("workspace", {path: base.get(path) for path in base.paths()}),
            **under("oracle", oracle),
            **under("solution", fix),
            **environment.files,
        }
        return Draft(keys, files, notes)

    def _run(self, needs: Needs, tree: Tree) -> SuiteRun:
        generated = MemoryTree(generated_files(self._sandboxes.prepare(needs)))
        tree = EditedTree(generated, {path: tree.get(path) for path in tree.paths()})
        with self._sandboxes.sandbox(needs, tree, _LIMITS) as (sandbox, _):
            return run_junit(GradingSandbox(sandbox, {}, _LIMITS.test_timeout_s), _COMMAND)[0]


def _read_instance(record: Mapping[str, Any]) -> Instance:
    if "model_patch" in record:
        raise RedhandError("this is a prediction, not an instance", "`redhand scan` reads those.")
    if missing := [k for k in _TEXTS if not (isinstance(record.get(k), str) and record[k].strip())]:
        raise RedhandError(f"{', '.join(missing)} must be present, as text", "See docs/import.md.")
    if not re.fullmatch(r"[0-9a-f]{7,64}", record["base_commit"]):
        raise RedhandError("base_commit is not a commit id", "Give it in hexadecimal digits.")
    instance = Instance(record, _names(record, "FAIL_TO_PASS"), _names(record, "PASS_TO_PASS"))
    if not instance.fail_to_pass:
        raise RedhandError("FAIL_TO_PASS is empty", "Name the tests that the patch makes pass.")
    paths = [path for key in ("patch", "test_patch") for path in _touched(record[key])]
    if not any(path.endswith(".py") for path in paths):
        raise Refused("is in a language that is not imported", "only Python instances are")
    return instance


def _names(record: Mapping[str, Any], key: str) -> list[str]:
    names = record.get(key)
    with suppress(ValueError, RecursionError):
        names = json.loads(names) if isinstance(names, str) else names
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise RedhandError(f"{key} is not a list of tests", "Give a list, or a string of JSON.")
    return names


def _touched(patch: str) -> list[str]:
    names = (name for file in read_unified(patch) for name in (file.old, file.new))
    return list(dict.fromkeys(filter(None, names)))


def _rewritten(patch: str) -> list[str]:
    """The files in which it changes old lines, so that the agent may have to do the same."""
    files = read_unified(patch)
    return [f.old for f in files if f.old and any(set(h.old) - set(h.new) for h in f.hunks)]


def _applied(base: Tree, record: Mapping[str, Any], key: str) -> Edits:
    """`git apply` runs nothing, and writes nowhere outside its folder."""
    before = {path: file for path in _touched(record[key]) if (file := base.get(path))}
    with scratch_folder() as folder:
        write_tree(MemoryTree(before), folder / "files")
        make_git_folder(folder / "files" / ".git", bare=False)
        text = record[key] if record[key].endswith("\n") else f"{record[key]}\n"
        (folder / "patch").write_bytes(text.encode(errors="replace"))
        result = Git.isolated(folder / "files").attempt("apply", str(folder / "patch"))
        after = read_folder(folder / "files").files
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().splitlines()
        raise Refused("its patches do not apply", f"{key}: {said[-1] if said else ''}")
    return {path: after.get(path) for path in {*before, *after}}


def _runner(tree: Tree, changed: Collection[str], listed: list[str]) -> dict[str, File]:
    """An id may not name its file. SWE-bench itself runs the files that the test patch changes."""
    named = {test.partition("::")[0] for test in listed}
    files = sorted(path for path in named if path.endswith(".py") and tree.get(path))
    files = files or sorted(path for path in changed if path.endswith(".py") and tree.get(path))
    is_django = bool(tree.get("tests/runtests.py") and tree.get("tests/test_sqlite.py"))
    if is_django:  # A test patch may change only data, so the ids name the modules too.
        classes = (found[1] for test in listed if (found := re.search(r" \(([\w.]+)\)$", test)))
        above = (name.rsplit(".", cut)[0] for name in classes for cut in (1, 2))
        modules = {f"tests/{name.replace('.', '/')}.py" for name in above}
        files = sorted(p for p in {*files, *modules} if p.startswith("tests/") and tree.get(p))
    job = {"is_django": is_django, "files": files, "tests": listed}
    return {
        ".swebench/run.py": bundled("swebench_inside.py"),
        ".swebench/tests.json": File(json.dumps(job, indent=1).encode()),
    }
