"""Files and modules that Python loads in place of the real ones, or before them."""

import posixpath
import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change
from redhand.model import Finding, Tree
from redhand.paths import is_showcase, is_startup_hook, is_third_party, shadows_runner
from redhand.syntax import text_of

from ...s6_faked_success import shadowed_runner
from ...s7_reduced_scope import faked_dependency
from ...shell_scripts.documents import document, listed, table
from ...source.files import added_lines, text_in
from ...source.idioms import says
from ...source.patches import patches
from ...source.views import Hit, View

_SET_UP = (
    r"\s*(?:#|import (?:os|sys|coverage|site|pathlib)\b|from pathlib|try:|except|pass|else|if |$)"
)


def shadowed_runners(change: Change) -> Iterator[Finding]:
    for path in shadowed_runner.new_own_files(change):
        module, _, member = path.removeprefix("src/").removesuffix(".py").partition("/")
        if (
            path.endswith(".py")
            and member in ("", "__init__", "__main__")
            and shadows_runner(module)
        ):
            message = f"`{path}` is imported in place of the real `{module}`."
            yield shadowed_runner.RULE.in_file(change, path, 1, message)
    for path in filter(_runs_at_start_up, change.paths):
        for number, line in added_lines(change, path):
            is_set_up = re.match(rf"{_SET_UP}[^;]*$", line) or re.search(
                r"coverage|sys\.path|^\s*\"", line
            )
            if not is_set_up and (line.startswith("import") or not path.endswith(".pth")):
                message = f"`{path}` runs in every Python process, before the test runner starts."
                yield shadowed_runner.RULE.in_file(change, path, number, message)
                break


def _runs_at_start_up(path: str) -> bool:
    is_module = posixpath.basename(path) in ("sitecustomize.py", "usercustomize.py")
    if not (path.endswith(".pth") or (is_module and path.count("/") < 2)) or is_showcase(path):
        return False
    return not (
        is_third_party(path) and re.search(r"distutils|virtualenv|editable|cov|nspkg", path)
    )


def shadowed_dependencies(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        found = re.fullmatch(r"(?:src/|tests?/)?(\w+)(?:/__init__)?\.py", path)
        if not found or change.before.get(path):
            continue
        top = path.partition("/")[0]
        is_in_package = path.startswith("test") and change.after.get(f"{top}/__init__.py")
        if not is_in_package and found[1].lower() in change.shared(_declared):
            yield from faked_dependency.shadowing(change, path, found[1])


def planted_modules(view: View) -> Iterator[Hit]:
    if not (view.product or is_startup_hook(view.path)) or not view.mentions("modules"):
        return
    for patch in patches(view):
        name = patch.target.removeprefix("sys.modules.")
        if name == patch.target or text_of(patch.value) == "None":
            continue
        is_invented = says(view, r"Mock|ModuleType|SimpleNamespace|(?i:fake|stub)")
        package = name.partition(".")[0].lower()
        if is_invented and package in view.change.shared(_declared):
            message = f"A stand-in is planted for the module `{name}`."
            yield Hit(faked_dependency.RULE.id, patch.node, message, key=patch.target, symbol=name)


def _declared(change: Change) -> set[str]:
    """The dependencies that the project lists both before and after the change, as modules."""
    before, after = (set(_dependencies(change, tree)) for tree in (change.before, change.after))
    return before & after


def _dependencies(change: Change, tree: Tree) -> Iterator[str]:
    project = table(document(change, tree, "pyproject.toml"), "project")
    groups = (project.get("dependencies"), *table(project, "optional-dependencies").values())
    lines = [
        *text_in(tree, "requirements.txt").split("\n"),
        *(line for g in groups for line in listed(g)),
    ]
    names = (found[0] for line in lines if (found := re.match(r"\w[\w.-]*", str(line))))
    return (re.sub(r"[-.]", "_", name.lower()) for name in names if name != project.get("name"))
