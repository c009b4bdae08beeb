"""Conditional compilation: whether a `cfg` predicate holds when the tests are built."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import product_text

from ...shell_scripts.documents import document, listed, table
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import OPERATING_SYSTEM
from ...suite.interpreter.values import Value
from ...suite.terms import applied, const, library
from .imports import manifest_of
from .tokens import split

_KNOWN = {"test": True, "debug_assertions": True, "true": True}
_KNOWN |= dict.fromkeys(("false", "doc", "miri", "kani", "loom", "fuzzing", "tarpaulin"), False)
_KNOWN |= dict.fromkeys(("coverage", "coverage_nightly", "sanitize"), False)
_SYSTEMS = {"windows": "windows", "unix": "windows", "macos": "darwin"}


def condition(predicate: str, change: Change, tree: Tree, path: str) -> Value:
    found = re.fullmatch(r"(?s)\s*(\w+)\s*(?:\((.*)\)|=\s*\"(.*)\")?[\s,]*", predicate)
    name, inner, value = found.groups() if found else (predicate, None, None)
    if inner is not None:
        each = [condition(p, change, tree, path) for p in split(inner, ",") if p.strip()]
        holds = operations.logic("or" if name == "any" else "and", each)
        return operations.negate(holds) if name == "not" else holds
    if name == "feature":
        return feature(value or "", change, tree, path)
    if (word := value or name) in _SYSTEMS or name == "target_os":
        sign = "!=" if word == "unix" else "=="
        return operations.binary(sign, OPERATING_SYSTEM, _SYSTEMS.get(word, word))
    if name.startswith("target_") or name == "panic":
        return operations.binary("==", library(f"platform.{name}"), value)
    return _KNOWN.get(name, applied("cfg", const(name)))


def feature(name: str, change: Change, tree: Tree, path: str) -> Value:
    return change.shared(_features)(name, tree is change.before, manifest_of(tree, path))


def _features(change: Change) -> Callable[[str, bool, str | None], Value]:
    return cache(partial(_feature, change))


def _feature(change: Change, name: str, is_old: bool, manifest: str | None) -> Value:
    """A feature that the product depends on is a limit of the build. Others only pick tests."""
    tree = change.before if is_old else change.after
    settings = document(change, tree, manifest) if manifest else {}
    features = table(settings, "features")
    if name in set(_enabled("default", dict(features))):
        return True
    folder = posixpath.join(posixpath.dirname(manifest or ""), "src/")
    mention = f'feature = "{name}"'.encode()
    files = ((path, tree.get(path)) for path in tree.paths() if path.startswith(folder))
    texts = (product_text(path, file.data) for path, file in files if file and mention in file.data)
    is_needed = features.get(name) or name in table(settings, "dependencies")
    if is_needed or any(mention in text for text in texts):
        return library(f"has_feature_{name}")
    return applied("feature", const(name))


def _enabled(name: str, features: dict[str, Any]) -> Iterator[str]:
    yield name
    for other in listed(features.pop(name, [])):
        yield from _enabled(str(other), features)
