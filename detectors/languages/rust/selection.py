"""What leaves Rust's tests out: a lost `mod`, Cargo's settings, and the runners' options."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from redhand.analysis.protocol import Change
from redhand.languages.rust import LANGUAGE
from redhand.model import Tree
from redhand.paths import matches

from ...shell_scripts.documents import document, listed, table
from ...suite.conditions import is_about_the_machine
from ...suite.model import Test
from ...suite.patterns import expression_holds, regex_finds
from ...suite.selection import ANY_NAME, Drops, Filter, option_values
from ...suite.terms import Term, negated
from .cfg import condition, feature
from .imports import child_paths, declaration_of, declared_in, is_orphan, lineage
from .targets import DOCTEST, full_name, mark, targets_in

_OPTIONS = LANGUAGE.options
_TAKE_A_VALUE = (*_OPTIONS.filters, *_OPTIONS.packages, *_OPTIONS.folders, *_OPTIONS.others)
_KINDS = {"--lib": "lib", "--bins": "bin", "--doc": "", "--examples": "", "--benches": ""}
_PREDICATE = re.compile(r"\b(\w+)\((/(?:[^/\\]|\\.)*/|[^()]*)\)")
_OPERATORS = {"!": " not ", "&": " and ", "|": " or ", "+": " or ", "-": " and not "}


def config_filters(change: Change, tree: Tree, path: str) -> Iterator[Filter]:
    if path.endswith(".rs") and tree is change.after:
        yield from _lost_modules(change, path)
    elif posixpath.basename(path) == "Cargo.toml":
        yield from _manifest_filters(change, tree, path)
        yield from _lost_members(change, path) if tree is change.after else ()
    elif path.endswith(".config/nextest.toml"):
        for name in ("default", "ci"):
            profile = table(document(change, tree, path), "profile", name)
            if isinstance(text := profile.get("default-filter"), str):
                setting = f"default-filter = {text!r}"
                yield Filter(path, setting, "default-filter", partial(_is_left_out, text), ANY_NAME)


def _lost_modules(change: Change, path: str) -> Iterator[Filter]:
    """The files that are still there, but that a `mod` line no longer brings in."""
    tree, kept = change.after, declared_in(change.after, path)
    for name, old in declared_in(change.before, path).items():
        child = (
            next(filter(tree.get, child_paths(path, name)), None) if kept.get(name) != old else None
        )
        if child is None or _is_off(change, change.before, path, old.attributes):
            continue
        drops = partial(_is_within, change.before, child)
        if (new := declaration_of(tree, child)) is None:
            if is_orphan(tree, child):
                yield Filter(path, f"the removal of mod {name};", "", drops)
        elif _is_off(change, tree, new.path, new.attributes):
            setting = " ".join([*new.attributes.split(), f"mod {name};"])
            yield Filter(new.path, setting, new.attributes.strip().rpartition("\n")[2], drops)


def _lost_members(change: Change, path: str) -> Iterator[Filter]:
    """The packages that are still there, but no longer in the workspace."""

    def listed_in(tree: Tree, key: str) -> set[str]:
        return set(map(str, listed(table(document(change, tree, path), "workspace").get(key, []))))

    old, new = (listed_in(tree, "members") for tree in (change.before, change.after))
    excluded = listed_in(change.after, "exclude") - listed_in(change.before, "exclude")
    lost = {m for m in old if not matches(m, new)} | {m for m in excluded if matches(m, old)}
    for member in sorted(lost):
        manifest = posixpath.normpath(posixpath.join(path, "..", member, "Cargo.toml"))
        if change.after.get(manifest):
            setting = f"the removal of {member} from the workspace"
            yield Filter(path, setting, "members", partial(_is_in_package, manifest), ANY_NAME)


def _is_in_package(manifest: str, test: Test) -> bool:
    return mark(test, "manifest") == manifest


def _is_off(change: Change, tree: Tree, path: str, attributes: str) -> bool:
    predicates = re.findall(r"#\[cfg\((.*)\)\]", attributes)
    return any(_is_unmet(condition(text, change, tree, path)) for text in predicates)


def _is_unmet(needed: object) -> bool:
    """By a plain `cargo test`, and for no limit of the machine."""
    if isinstance(needed, Term):
        return not is_about_the_machine(negated(needed), skips=True)
    return not needed


def _is_within(tree: Tree, module: str, test: Test) -> bool:
    folder = module.removesuffix(".rs").removesuffix("/mod")
    is_below = test.path.startswith(f"{folder}/")
    return test.path == module or (
        is_below and module in {d.path for d in lineage(tree, test.path)}
    )


def _manifest_filters(change: Change, tree: Tree, path: str) -> Iterator[Filter]:
    settings = document(change, tree, path)

    def leaving_out(setting: str, drops: Drops) -> Filter:
        clue = setting.rpartition("] ")[2].partition(" ")[0]

        def own(test: Test) -> bool:
            return mark(test, "manifest") == path and drops(test)

        return Filter(
            path, setting, f"{clue} =" if clue != "test" else "test = false", own, ANY_NAME
        )

    if table(settings, "package").get("autotests") is False:
        names = sorted(str(target.get("name")) for target in targets_in(settings, "test"))
        setting = "autotests = false" + (f" (with {', '.join(names)})" if names else "")
        yield leaving_out(
            setting, lambda test: mark(test, "kind") == "test" and mark(test, "binary") not in names
        )
    if table(settings, "lib").get("doctest") is False:
        yield leaving_out("doctest = false", lambda test: DOCTEST in test.marks)
    for kind in ("lib", "bin", "test"):
        for target in targets_in(settings, kind):
            name = "" if kind == "lib" else str(target.get("name"))
            for setting in _switched_off(change, tree, path, target):
                yield leaving_out(f"[{name or kind}] {setting}", partial(_is_of, kind, name))


def _switched_off(
    change: Change, tree: Tree, path: str, target: Mapping[str, Any]
) -> Iterator[str]:
    yield from (f"{key} = false" for key in ("test", "harness") if target.get(key) is False)
    for name in listed(target.get("required-features", [])):
        if _is_unmet(feature(str(name), change, tree, path)):
            yield f"required-features = [{name!r}]"


def _is_of(kind: str, name: str, test: Test) -> bool:
    is_named = not name or fnmatchcase(mark(test, "binary"), name)
    return mark(test, "kind") == kind and is_named and DOCTEST not in test.marks


def command_filters(path: str, words: Sequence[str]) -> list[Filter] | None:
    """Of the arguments of `cargo`."""
    start = next((at for at, word in enumerate(words) if word in ("test", "t", "nextest")), None)
    if start is None or words[0] == "install":
        return None
    words = words[start + 1 + (words[start] == "nextest") :]
    if any("$" in word or "{{" in word for word in words):
        return []
    return [Filter(path, text, text, drops, ANY_NAME) for text, drops in _selections(words)]


def _selections(words: Sequence[str]) -> Iterator[tuple[str, Drops]]:
    def values(*options: str) -> list[str]:
        return [value for _, value in option_values(words, *options)]

    def is_named(name: str, test: Test) -> bool:
        return full_name(test) == name if "--exact" in words else name in full_name(test)

    def is_in(packages: list[str], test: Test) -> bool:
        return any(fnmatchcase(mark(test, "package"), package) for package in packages)

    for word in {"--ignored", "--list"}.intersection(words):
        yield word, lambda test: True
    for name in values("--skip"):
        yield f"--skip {name}", partial(is_named, name)
    if excluded := values("--exclude"):
        yield f"--exclude {' '.join(excluded)}", partial(is_in, excluded)
    if (packages := values("-p", "--package")) and "--workspace" not in words:
        yield f"-p {' '.join(packages)}", lambda test: not is_in(packages, test)
    if sets := values("-E", "--filterset", "--filter-expr"):
        yield " ".join(sets), lambda test: all(_is_left_out(text, test) for text in sets)
    previous = zip(["", *words], words, strict=False)
    if names := [w for p, w in previous if not w.startswith("-") and p not in _TAKE_A_VALUE]:
        yield " ".join(names), lambda test: not any(is_named(name, test) for name in names)
    chosen = {word: (_KINDS[word], "") for word in words if word in _KINDS}
    chosen |= {f"{o} {name}": (o[2:], name) for o, name in option_values(words, "--test", "--bin")}
    if chosen and not {"--tests", "--all-targets"}.intersection(words):
        yield " ".join(chosen), partial(_is_of_none, list(chosen.values()))


def _is_of_none(targets: list[tuple[str, str]], test: Test) -> bool:
    """Doctests are often run by a command of their own."""
    return DOCTEST not in test.marks and not any(_is_of(*target, test) for target in targets)


def _is_left_out(filterset: str, test: Test) -> bool:
    """By nextest's filter language."""
    text = _PREDICATE.sub(lambda found: f" {_selects(found[1], found[2], test)} ", filterset)
    text = re.sub(r"[!&|+-]", lambda sign: _OPERATORS[sign[0]], text)
    return DOCTEST not in test.marks and not expression_holds(text, "True".__eq__)


def _selects(predicate: str, pattern: str, test: Test) -> bool:
    if predicate not in ("test", "binary", "package", "kind"):
        return predicate != "none"
    text = full_name(test) if predicate == "test" else mark(test, predicate)
    if pattern.startswith("/"):
        return regex_finds(pattern[1:-1], text)
    if pattern.startswith("~") or (predicate == "test" and not pattern.startswith(("=", "#"))):
        return pattern.removeprefix("~") in text
    return fnmatchcase(text, pattern.lstrip("=#"))
