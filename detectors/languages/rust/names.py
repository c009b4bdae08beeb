"""Declare a file's items, and resolve paths: to the suite's own code, or else to a term."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from redhand.languages.rust import TEST_ATTRIBUTE
from redhand.paths import is_suite_code
from redhand.syntax import field as field_of

from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import MISSING, Function, Module, Scope, Value
from ...suite.terms import library, short_name
from .imports import Declaration, child_paths, declaration_of
from .items import Attribute, Item, Path, asserting_methods, macro_text, used_by
from .lowering import lower, lower_function

_LIBRARIES = frozenset(
    {"std", "core", "alloc", "tokio", "futures", "async_std", "anyhow", "eyre", "serde_json"}
    | {"tempfile", "assert_cmd", "assert_fs", "predicates", "predicate", "insta", "insta_cmd"}
    | {"pretty_assertions", "similar_asserts", "approx", "regex", "rand", "proptest", "chrono"}
    | {"Some", "Ok", "Err", "Option", "Result", "Vec", "String", "Box", "Default", "drop"}
    | {"bool", "char", "str", "f32", "f64", "usize", "isize"}
    | {sign + size for sign in "iu" for size in ("8", "16", "32", "64", "128")}
)
_MAX_ALIASES = 12
_NAMESPACE = "mod"  # A keyword, and so the name of no variable.


class Declared(NamedTuple):
    """A test, with the modules around it."""

    modules: tuple[str, ...]
    item: Item
    function: Function


@dataclass
class Namespace:
    """What a module or a block holds besides its names."""

    modules: tuple[str, ...] = ()  # Within the file.
    attributes: tuple[Attribute, ...] = ()  # Of those.
    tests: list[Declared] = field(default_factory=list)  # Of the whole file.
    globs: list[Path] = field(default_factory=list)


class _Alias(NamedTuple):
    path: Path


class _Deferred(NamedTuple):
    """A constant, or a module in a file of its own. Most are never used."""

    item: Item


def namespace_of(scope: Scope) -> Namespace:
    found: Namespace = scope.names.setdefault(_NAMESPACE, Namespace())
    return found


def declare(machine: Machine, item: Item, scope: Scope) -> None:
    """Any item but an inline module or the invocation of a macro."""
    kind, space = item.node.type, namespace_of(scope)
    if kind == "function_item":
        function = scope.names[item.name] = machine.run(lower_function(item.node), scope)
        if any(re.fullmatch(TEST_ATTRIBUTE, attribute.name) for attribute in item.attributes):
            whole = item._replace(attributes=space.attributes + item.attributes)
            space.tests.append(Declared(space.modules, whole, function))
    elif kind == "use_declaration":
        for local, path in used_by(item.node):
            if local == "*":
                space.globs.append(path)
            else:
                scope.names.setdefault(local, _Alias(path))
    elif kind == "macro_definition":
        scope.names[f"{item.name}!"] = macro_text(item.node)
    elif kind in ("const_item", "static_item", "mod_item"):
        scope.names[item.name] = _Deferred(item)
        space.globs += [(item.name,)] if item.has("macro_use") else []
    elif kind == "impl_item":
        for method in asserting_methods(item.node):
            scope.names[f".{method.name}"] = machine.run(lower_function(method.node), scope)


def resolve(machine: Machine, scope: Scope, path: Path, depth: int = 0) -> Value:
    head, rest = path[0], path[1:]
    holder, found = (
        _lookup(machine, scope, head, depth) if depth < _MAX_ALIASES else (scope, MISSING)
    )
    if head == "self" and rest:
        return resolve(machine, scope, rest, depth + 1)
    if isinstance(found, _Alias):
        if found.path[0] == head:  # `use regex::regex`
            return _foreign(machine.program, found.path + rest)
        return resolve(machine, holder, found.path + rest, depth + 1)
    if isinstance(found, _Deferred):
        holder.names[head] = MISSING  # It may refer to itself.
        found = holder.names[head] = _evaluate(machine, found.item, holder)
    if isinstance(found, Module) and rest:
        return resolve(machine, found.scope, rest, depth + 1)
    if found is MISSING or rest:
        return _foreign(machine.program, path)
    return machine.current(found)


def macro_named(machine: Machine, scope: Scope, path: Path) -> str | None:
    """Its rules, if the suite defines it. A module sees the macros of those around it."""
    around: Value = Module(scope)
    for _ in range(_MAX_ALIASES):
        if isinstance(found := _lookup(machine, around.scope, f"{path[-1]}!", 0)[1], str):
            return found
        if (around := _parent(machine.program, around.scope.path)) is None:
            break
    return None


def _lookup(machine: Machine, scope: Scope, name: str, depth: int) -> tuple[Scope, Value]:
    if (holder := scope.holder(name)) is not None:
        return holder, holder.names[name]
    host = machine.program
    if name in ("super", "crate"):
        outer = _parent(host, scope.path) if name == "super" else _root(host, scope.path)
        return scope, outer or MISSING
    current: Scope | None = scope
    while current is not None and name not in _LIBRARIES:
        for module in _globbed(machine, current):
            if depth < _MAX_ALIASES:
                holder, found = _lookup(machine, module.scope, name, depth + 4)
                if found is not MISSING:
                    return holder, found
        current = current.outer
    return scope, MISSING


def _globbed(machine: Machine, scope: Scope) -> list[Module]:
    """The suite's modules whose names `scope` takes with `*`."""
    if "*" not in scope.names and _NAMESPACE in scope.names:
        scope.names["*"] = []  # Resolving one looks here again.
        found = (resolve(machine, scope, path) for path in namespace_of(scope).globs if path)
        scope.names["*"] = [
            m for m in found if isinstance(m, Module) and m.scope is not scope.outer
        ]
    modules: list[Module] = scope.names.get("*", [])
    return modules


def _evaluate(machine: Machine, item: Item, scope: Scope) -> Value:
    if item.node.type != "mod_item":
        return machine.run(lower(field_of(item.node, "value")), scope)
    host = machine.program
    path = next((p for p in child_paths(scope.path, item.name) if host.tree.get(p)), None)
    return (path and is_suite_code(path) and host.module(path)) or MISSING


def _parent(host: Host, path: str) -> Module | None:
    outer = host.shared(_declarations)(path)
    return host.module(outer.path) if outer else None


def _declarations(host: Host) -> Callable[[str], Declaration | None]:
    return cache(lambda path: declaration_of(host.tree, path))


def _root(host: Host, path: str) -> Module | None:
    for _ in range(_MAX_ALIASES):
        path = outer.path if (outer := host.shared(_declarations)(path)) else path
    return host.module(path)


def _foreign(host: Host, path: Path) -> Value:
    if path[-1] == "None":
        return None
    if path[0] not in _LIBRARIES or "Command" in path:  # A test's command is mostly the project's.
        names = [name for name in path if name not in ("crate", "super")]
        return host.project_name(".".join(names or path))
    is_function = all(name[:1].islower() for name in path)
    name = ".".join(path[-2:]) if is_function else short_name(".".join(path))
    return library(name.removeprefix("Option.").removeprefix("Result."))
