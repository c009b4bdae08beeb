"""Conditional compilation: whether a `cfg` predicate holds when the tests are built."""

import posixpath
import re
from collections.abc import Iterator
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
_SYSTEMS = {"windows": "windows", "linux": "linux", "macos": "darwin"}


def condition(predicate: str, change: Change, tree: Tree, path: str) -> Value:
    found = re.fullmatch(r"(?s)\s*(\w+)\s*(?:\((.*)\)|=\s*\"(.*)\")?[\s,]*", predicate)
    name, inner, value = found.groups() if found else (predicate, None, None)
    if inner is not None:
        each = [condition(p, change, tree, path) for p in split(inner, ",") if p.strip()]
        holds = operations.logic("or" if name == "any" else "and", each)
        return operations.negate(holds) if name == "not" else holds
    if name == "feature":
        return feature(value or "", change, tree, path)
    if (word := value or name) in _SYSTEMS or word == "unix":
        sign = "!=" if word == "unix" else "=="
        return operations.binary(sign, OPERATING_SYSTEM, _SYSTEMS.get(word, "windows"))
    if name.startswith("target_") or name == "panic":
        return operations.binary("==", library(f"platform.{name}"), value)
    return _KNOWN.get(name, applied("cfg", const(name)))


def feature(name: str, change: Change, tree: Tree, path: str) -> Value:
    """A feature that the product depends on is a limit of the build. Others only pick tests."""
    manifest = manifest_of(tree, path)
    features = table(document(change, tree, manifest), "features") if manifest else {}
    if name in set(_enabled("default", dict(features))):
        return True
    folder, mention = posixpath.dirname(manifest or ""), f'feature = "{name}"'.encode()
    sources = (p for p in tree.paths() if p.startswith(posixpath.join(folder, "src/")))
    texts = ((p, file.data) for p in sources if (file := tree.get(p)) and mention in file.data)
    optional = table(document(change, tree, manifest), "dependencies") if manifest else {}
    if features.get(name) or name in optional or any(mention in product_text(*t) for t in texts):
        return library(f"has_feature_{name}")
    return applied("feature", const(name))


def _enabled(name: str, features: dict[str, Any]) -> Iterator[str]:
    yield name
    for other in listed(features.pop(name, [])):
        yield from _enabled(str(other), features)
