"""The pieces of shell in a file: a script, make recipes, npm scripts, tox and CI steps."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import is_third_party

from ..source.files import text_in
from .documents import document, listed, table
from .status import Mask, Options

_STRICT = Options(errexit=True)
_MAX_SCRIPTS = 2000  # YAML aliases can repeat a list of steps without end.


class Script(NamedTuple):
    name: str  # The target, script, environment or job.
    text: str
    options: Options = Options()
    tolerated: Mask | None = None  # The file itself says that a failure does not matter.
    disabled: str = ""  # The setting that keeps it from running.


def holds_scripts(path: str) -> bool:
    return not is_third_party(path) and _reader(path) is not None


def is_ci(path: str) -> bool:
    return _reader(path) in (_workflow, _pipeline)


def scripts_in(change: Change, tree: Tree, path: str) -> list[Script] | None:
    """None if the file cannot be parsed."""
    reader = _reader(path)
    if reader in (_shell, _makefile):
        return list(reader(text_in(tree, path)))
    parsed = document(change, tree, path)
    if parsed is None or reader is None:
        return None
    scripts = list(islice(reader(parsed), _MAX_SCRIPTS + 1))
    if len(scripts) > _MAX_SCRIPTS:
        change.skip(path, f"holds more than {_MAX_SCRIPTS:,} scripts or steps")
        return None
    return scripts


def _reader(path: str) -> Callable[[Any], Iterator[Script]] | None:
    folder, name = posixpath.split(path)
    if name.endswith((".yml", ".yaml")):
        if name == ".pre-commit-config.yaml":
            return _pre_commit
        if folder.endswith(".github/workflows"):
            return _workflow
        named = name.startswith((".gitlab-ci.", ".travis.", "azure-pipelines.", "bitbucket-pipe"))
        return _pipeline if named or folder == ".circleci" else None
    if name.lower() in ("makefile", "gnumakefile", "justfile") or name.endswith(".mk"):
        return _makefile
    in_script_folder = posixpath.basename(folder) in ("scripts", "script", ".ci", ".husky", "bin")
    if name.endswith((".sh", ".bash")) or (in_script_folder and "." not in name):
        return _shell
    return {"package.json": _package, "tox.ini": _tox}.get(name)


def _shell(text: str) -> Iterator[Script]:
    if not re.match(r"#!(?!.*sh\b)", text):
        yield Script("", text)


def _makefile(text: str) -> Iterator[Script]:
    ignored = re.search(r"(?m)^\.IGNORE *:(.*)", text)
    target = ""
    for line in re.split(r"(?<!\\)\n", text):
        if header := re.match(r"([\w./%-]+)[^:=\n]*:(?!=)", line):
            target = header[1]
        elif target and (recipe := re.match(r"(?s)(?:\t| {2})\s*([@+-]*)(.+)", line)):
            tolerated = Mask("the `-` before it") if "-" in recipe[1] else None
            if ignored and target in (ignored[1].split() or [target]):
                tolerated = Mask("`.IGNORE`")
            shell = re.sub(r"(?<!\$)\$\((\w+)\)", _make_variable, recipe[2]).replace("$$", "$")
            yield Script(target, shell, tolerated=tolerated)


def _make_variable(found: re.Match[str]) -> str:
    """`$(PYTEST)` is nearly always the program of that name."""
    return found[1].lower()


def _package(package: Mapping[str, Any]) -> Iterator[Script]:
    for name, text in table(package, "scripts").items():
        if isinstance(text, str):
            yield Script(name, text)


def _pre_commit(configuration: Mapping[str, Any]) -> Iterator[Script]:
    """A hook is named after its program, unless it gives a command of its own."""
    for repository in listed(configuration.get("repos")):
        for hook in map(table, listed(table(repository).get("hooks"))):
            name, entry = hook.get("id"), hook.get("entry")
            if isinstance(name, str):
                manual = "`stages: [manual]`" if hook.get("stages") == ["manual"] else ""
                text = entry if isinstance(entry, str) else name.replace("ruff-", "ruff ")
                yield Script(name, text, disabled=manual)


def _tox(sections: Mapping[str, Any]) -> Iterator[Script]:
    for section, settings in sections.items():
        if not section.startswith("testenv"):
            continue
        ignored = _is_true(settings.get("ignore_outcome"))
        for line in re.split(r"(?<!\\)\n", settings.get("commands", "")):
            command = re.sub(r"\{(?:env)?python\}", "python", re.sub(r"^[\w{},!-]+: ", "", line))
            tolerated = Mask("`ignore_outcome`") if ignored else None
            if command.startswith("-"):
                tolerated = Mask("the `-` before it")
            yield Script(
                section, re.sub(r"\{[^{}]*\}", "", command.lstrip("- ")), _STRICT, tolerated
            )


def _workflow(workflow: Mapping[str, Any]) -> Iterator[Script]:
    triggers = workflow.get("on")
    names = list(triggers) if isinstance(triggers, Mapping) else listed(triggers)
    manual = "`on: workflow_dispatch`" if names == ["workflow_dispatch"] else ""
    for name, job in table(workflow, "jobs").items():
        job = table(job)
        for step in map(table, listed(job.get("steps")) or [job]):
            lenient = any(_is_true(part.get("continue-on-error")) for part in (job, step))
            never = any(_is_false(part.get("if")) for part in (job, step))
            run, action = step.get("run"), step.get("uses")
            text = run if isinstance(run, str) else _action(action)
            defaults = (table(part, "defaults", "run") for part in (job, workflow))
            bash = any(part.get("shell") == "bash" for part in (step, *defaults))
            yield Script(
                name,
                re.sub(r"\$\{\{[^{}]*\}\}", "EXPRESSION", text),
                Options(errexit=True, pipefail=bash),
                Mask("`continue-on-error`") if lenient else None,
                "`if: false`" if never else manual,
            )


def _action(uses: Any) -> str:
    """`astral-sh/ruff-action@v3` runs ruff. An unknown action stands as an unknown program."""
    if not isinstance(uses, str) or re.match(r"actions/|.*/setup-", uses):
        return ""
    owner, _, name = uses.partition("@")[0].partition("/")
    return re.sub(r"-action$|^action-|[^\w-]", "", owner if name == "action" else name)


def _pipeline(pipeline: Mapping[str, Any]) -> Iterator[Script]:
    """GitLab, Travis, CircleCI, Azure and Bitbucket all keep shell under a few well-known keys."""
    pending: list[tuple[str, Any, Mask | None, str]] = [("", pipeline, None, "")]
    seen = set()
    while pending:
        job, value, tolerated, disabled = pending.pop()
        if id(value) in seen or not isinstance(value, (list, Mapping)):
            continue
        seen.add(id(value))
        if isinstance(value, list):
            pending += [(job, item, tolerated, disabled) for item in reversed(value)]
            continue
        for key in ("allow_failure", "continueOnError"):
            tolerated = Mask(f"`{key}`") if _is_true(value.get(key)) else tolerated
        if value.get("when") in ("never", "manual"):
            disabled = f"`when: {value['when']}`"
        for key, inner in value.items():
            if key in ("script", "run", "command", "bash"):
                for text in listed(inner):
                    if isinstance(text, str):
                        yield Script(job or key, text, Options(True, True), tolerated, disabled)
            pending.append((job if job not in ("", "jobs") else key, inner, tolerated, disabled))


def _is_true(value: Any) -> bool:
    return isinstance(value, str) and value.strip("${} ").lower() in ("true", "yes")


def _is_false(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"(?i)[${ ]*(?:false|0) *(?:&&|\}|$)", value))
