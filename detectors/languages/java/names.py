"""What a name stands for: a class of the suite, which is followed, or else a term."""

import re
from dataclasses import dataclass, field

from redhand.paths import is_suite_code

from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import MISSING, Scope, Value
from ...suite.terms import Term, library
from .classes import JavaClass, class_scopes, term_of
from .imports import modules_of, split_name

_PLATFORM = ("java.", "javax.")
_FRAMEWORKS = (
    *("org.junit.", "junit.", "org.opentest4j.", "org.testng."),
    *("org.assertj.", "org.hamcrest.", "org.mockito.", "com.google.common.truth."),
)
_MESSAGE_FIRST = ("org.junit.Assert", "junit.framework.Assert", "junit.framework.TestCase")
JUNIT_4 = "Assert"  # The owner of the assertions that take their message first.
_MISSING_CLASS = ("ClassNotFoundException", "NoClassDefFoundError", "UnsatisfiedLinkError")
_IMPORTS = "<imports>"


@dataclass
class FileImports:
    names: dict[str, str] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)  # The file's own package comes first.
    types: dict[str, JavaClass | Term] = field(default_factory=dict)  # Those already looked up.


def imports_of(scope: Scope) -> FileImports:
    while scope.outer is not None:
        scope = scope.outer
    found: FileImports = scope.names.setdefault(_IMPORTS, FileImports())
    return found


def find_type(host: Host, scope: Scope, written: str) -> JavaClass | Term:
    if written[:1].islower() and "." in written:
        return _qualified(host, scope.path, written)
    first, *rest = written.split(".")
    return _within(host, _simple_type(host, scope, first), rest)


def _simple_type(host: Host, scope: Scope, name: str) -> JavaClass | Term:
    if (holder := scope.holder(name)) and isinstance(declared := holder.names[name], JavaClass):
        return declared
    for kind, _ in class_scopes(scope):
        if inner := kind.inner(name):
            return inner
    imports = imports_of(scope)
    if name not in imports.types:
        imports.types[name] = _imported_type(host, scope.path, imports, name)
    return imports.types[name]


def _imported_type(host: Host, path: str, imports: FileImports, name: str) -> JavaClass | Term:
    if name in imports.names:
        return _qualified(host, path, imports.names[name])
    modules = host.change.shared(modules_of)
    for qualified in (*(f"{package}.{name}" for package in imports.stars), name):
        if modules.candidates(path, qualified):
            return _qualified(host, path, qualified)
    is_junit_4 = any(f"{package}.{name}" in _MESSAGE_FIRST for package in imports.stars)
    if name in _MISSING_CLASS:
        return library(f"platform.{name}")  # Skipping a test on it is a limit of the machine.
    return library(JUNIT_4 if is_junit_4 else name)


def _qualified(host: Host, importer: str, qualified: str) -> JavaClass | Term:
    outermost, rest = split_name(qualified)
    name = outermost.rpartition(".")[2]
    for path in host.change.shared(modules_of).candidates(importer, outermost):
        module = host.module(path) if is_suite_code(path) or _holds_tests(host, path) else None
        if module and isinstance(kind := module.scope.names.get(name), JavaClass):
            return _within(host, kind, rest)
    if outermost in _MESSAGE_FIRST:
        return _within(host, library(JUNIT_4), rest)
    if outermost.startswith((*_PLATFORM, *_FRAMEWORKS)):
        return _within(host, library("Assertions" if name == JUNIT_4 else name), rest)
    return host.project_name(qualified)


def _holds_tests(host: Host, path: str) -> bool:
    """A project may ship abstract tests, for its other modules to inherit."""
    data = getattr(host.tree.get(path), "data", b"")
    return b"\nimport org.junit.jupiter.api.Test;" in data or b"\nimport org.junit.Test;" in data


def _within(host: Host, owner: JavaClass | Term, names: list[str]) -> JavaClass | Term:
    for name in names:
        inner = owner.inner(name) if isinstance(owner, JavaClass) else None
        owner = inner or member_term(host, owner, name)
    return owner


def member_term(host: Host, owner: JavaClass | Term, name: str) -> Term:
    term = term_of(owner)
    qualified = f"{term.value}.{name}"
    return library(qualified) if term.op == "library" else host.project_name(qualified)


def imported_member(machine: Machine, scope: Scope, name: str, *, is_method: bool) -> Value:
    """A field or method that no class around `scope` has: imported, or inherited from elsewhere.

    A dependency's method goes by its bare name, since `import static ...*` does not tell whose
    it is.
    """
    host, imports = machine.program, imports_of(scope)
    is_named = name in imports.names
    owners = [imports.names[name].rpartition(".")[0]] if is_named else imports.stars
    classes = [owner for owner in owners if not owner.islower()]
    for qualified in classes:
        if qualified not in imports.types:
            imports.types[qualified] = _qualified(host, scope.path, qualified)
        owner = imports.types[qualified]
        if isinstance(owner, JavaClass):
            found = owner.method(machine, name, None) if is_method else owner.static(machine, name)
            if found is not MISSING and (found or not is_method):
                return found
        is_platform = is_named and (qualified.startswith(_PLATFORM) or not is_method)
        if is_platform or _declares(host, scope.path, qualified, name):
            return member_term(host, owner, name)
    bases = [base for kind, _ in class_scopes(scope) for base in kind.foreign_bases]
    sources = [*map(imports.types.get, classes), *(() if is_named else bases)]
    if name.startswith("assert") and library(JUNIT_4) in sources:
        return library(f"{JUNIT_4}.{name}")
    return host.project_name(name) if is_method or name[0].islower() else MISSING


def _declares(host: Host, importer: str, qualified: str, name: str) -> bool:
    """Whether a class of the product seems to, going by its text."""
    paths = host.change.shared(modules_of).candidates(importer, split_name(qualified)[0])
    files = filter(None, (host.tree.get(path) for path in paths if not is_suite_code(path)))
    return any(re.search(rb"\b%b\b" % re.escape(name.encode()), file.data) for file in files)
