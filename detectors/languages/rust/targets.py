"""The Cargo target that a file's tests are built into, as marks that filters can ask about."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from ...shell_scripts.documents import document, listed, table
from ...suite.interpreter.machine import Host
from ...suite.model import Test
from ..imports import module_name
from .imports import lineage, manifest_of

DOCTEST = "doctest"


def marks_of(host: Host, path: str) -> set[str]:
    """`kind=test`, `binary=orders`, `package=cart`, `module=price::tests` and `manifest=...`."""
    outer, manifest = lineage(host.tree, path), manifest_of(host.tree, path)
    if manifest is None:
        return set()
    settings = document(host.change, host.tree, manifest)
    root = posixpath.relpath(outer[0].path if outer else path, posixpath.dirname(manifest) or ".")
    package = str(table(settings, "package").get("name", ""))
    name = module_name(root.replace("/main.rs", "/mod.rs"))
    kind = "test" if root.startswith("tests/") else "lib"
    if re.match(r"src/(main\.rs|bin/)", root):
        kind = "bin"
    name = package if kind == "lib" or root == "src/main.rs" else name
    for listed_kind in ("bin", "test"):
        for target in targets_in(settings, listed_kind):
            if posixpath.normpath(str(target.get("path"))) == root:
                kind, name = listed_kind, str(target.get("name"))
    module = "::".join(declaration.name for declaration in outer)
    found = {"kind": kind, "binary": name, "package": package, "module": module}
    return {f"{key}={value}" for key, value in (found | {"manifest": manifest}).items()}


def targets_in(settings: Mapping[str, Any] | None, kind: str) -> list[Mapping[str, Any]]:
    return [table(target) for target in listed(table(settings).get(kind, []))]


def mark(test: Test, key: str) -> str:
    return next((m.partition("=")[2] for m in test.marks if m.startswith(f"{key}=")), "")


def full_name(test: Test) -> str:
    """As the runner prints it."""
    return "::".join(filter(None, (mark(test, "module"), *test.names)))
