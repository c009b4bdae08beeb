"""Collect a class's tests as JUnit would, and follow them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of

from ...shell_scripts.documents import listed
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import OPERATING_SYSTEM
from ...suite.interpreter.collection import Row, make_test
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import Function, Native, Value, freeze, passing
from ...suite.model import TOO_LONG, Place, SuppressorKind, Test
from ...suite.terms import applied, library
from .assertions import expect_error
from .classes import JavaClass, JavaObject
from .declarations import CONSTRUCTOR, Annotation, Member, Method
from .names import JUNIT_4
from .parameters import rows_from, rows_in, values_of
from .selection import is_run
from .syntax import SYNTAX

_MAX_NESTING = 8  # Of classes, and of annotations on annotations.
_TESTS = ("TestFactory", "TestTemplate", "Theory", "Property", "Example")
_BEFORE = (
    ("BeforeAll", "BeforeClass"),
    ("BeforeEach", "Before", "BeforeMethod", "setUp", "Override"),
)
_AFTER = (("AfterEach", "After", "AfterMethod", "tearDown"), ("AfterAll", "AfterClass"))
_CALLBACKS = ("evaluateExecutionCondition", "beforeAll", "beforeEach")
_VERSIONS = (8, 11, 17, 21, 25)
_SYSTEMS = {"MAC": "darwin"}

Marks = list[tuple[JavaClass, Annotation]]  # Each with the class that it is written in.


@dataclass(frozen=True)
class _Item:
    classes: tuple[JavaClass, ...]  # Outermost first.
    owner: JavaClass  # That declares the method.
    method: Method
    marks: Marks


def java_tests(host: Host, path: str) -> list[Test]:
    module = host.module(path) if is_run(host.tree, path) else None
    kinds = [k for k in module.scope.names.values() if isinstance(k, JavaClass)] if module else []
    return [_test(host, path, item) for kind in kinds for item in _items((kind,), [])]


def _items(classes: tuple[JavaClass, ...], outer_marks: Marks) -> Iterator[_Item]:
    kind = classes[-1]
    marks = [*outer_marks, *_marks(kind, kind.declaration)]
    for owner, method in _methods(kind) if kind.declaration.is_concrete else ():
        own = _marks(owner, method)
        if _is_test(kind, method, own):
            yield _Item(classes, owner, method, [*marks, *own])
    for name in dict.fromkeys(name for owner in kind.lineage for name in owner.nested):
        inner = kind.inner(name)
        if inner is None or "private" in inner.declaration.modifiers or inner in classes:
            continue
        if inner.declaration.annotation("Nested"):
            if kind.declaration.is_concrete and len(classes) < _MAX_NESTING:
                yield from _items((*classes, inner), marks)
        elif "static" in inner.declaration.modifiers and inner.outer is kind:
            yield from _items((inner,), []) if kind not in inner.lineage else ()


def _methods(kind: JavaClass) -> list[tuple[JavaClass, Method]]:
    """Without those that are overridden. A superclass's come first."""
    found = {
        (name, *method.parameter_types): (owner, method)
        for owner in reversed(kind.lineage)
        for name, overloads in owner.declaration.methods.items()
        for method in overloads
    }
    return list(found.values())


def _marks(kind: JavaClass, member: Member, depth: int = 0) -> Marks:
    """An annotation of the suite's own stands for those on it."""
    found: Marks = []
    for annotation in member.annotations:
        declared = kind.type_named(annotation.name)
        if not isinstance(declared, JavaClass):
            found.append((kind, annotation))
        elif depth < _MAX_NESTING:
            found += _marks(declared, declared.declaration, depth + 1)
    return found


def _is_test(kind: JavaClass, method: Method, marks: Marks) -> bool:
    if not method.modifiers.isdisjoint(("private", "static", "abstract")):
        return False
    if any(mark.name.endswith("Test") or mark.name in _TESTS for _, mark in marks):
        return method.is_void or not method.annotation("Test")
    is_junit_3 = "public" in method.modifiers and library(JUNIT_4) in kind.foreign_bases
    return is_junit_3 and method.name.startswith("test")


def _test(host: Host, path: str, item: _Item) -> Test:
    kind, method = item.classes[-1], item.method
    tags = (m.values.get("value") for _, m in item.marks if m.name in ("Tag", "Category"))
    return make_test(
        host,
        path,
        (
            *item.classes[0].name.split("."),
            *(k.declaration.name for k in item.classes[1:]),
            method.name,
        ),
        item.owner.function(method, None),
        run=partial(_run, item),
        rows=partial(_rows, host, item),
        marks=[word for tag in filter(None, tags) for word in _words(tag)],
        heir="" if item.owner is kind else kind.declaration.name,
    )


def _words(tags: Node) -> list[str]:
    """Of `"slow"` or `{Slow.class}`."""
    return [text_of(tag).strip('"').removesuffix(".class") for tag in SYNTAX.items(tags) or [tags]]


def _table_of(kind: JavaClass) -> tuple[JavaClass, Method] | None:
    """JUnit 4 takes the rows for a whole class from one method."""
    return next((entry for entry in _methods(kind) if entry[1].annotation("Parameters")), None)


def _rows(host: Host, item: _Item) -> list[Row]:
    sources = [mark for _, mark in item.marks if mark.name.endswith("Source")]
    sources = sources if item.method.parameter_types else []
    table = None if sources else _table_of(item.classes[-1])
    if not sources and not table:
        return [()]
    path, rows = item.owner.path, list[Row]()
    machine = Machine(host, Place(path, line_of(item.method.node)), host.steps_for(path))
    with machine.contained():
        for source in sources:
            rows += rows_from(machine, item.classes[-1], item.method, source)
        if table:
            table[0].initialise(machine)
            rows += rows_in(machine, machine.complete(table[0].function(table[1], None)), 2)
    if machine.downgrade_reason == TOO_LONG:
        host.change.skip(path, f"the cases of `{item.method.name}` are {TOO_LONG}")
    return rows


def _run(item: _Item, machine: Machine, row: Row) -> None:
    is_for_class = bool(row) and not item.method.parameter_types
    objects: list[JavaObject] = []
    for kind in item.classes:
        around = objects[-1].java_class.scope_for(objects[-1]) if objects else None
        given = row if is_for_class and CONSTRUCTOR in kind.declaration.methods else ()
        objects.append(kind.create(machine, passing(*given), around, is_test=True))
    this = objects[-1]
    if is_for_class:
        fields = this.java_class.declaration.fields
        names = (name for name in fields if fields[name].annotation("Parameter"))
        this.fields.update(zip(names, row, strict=False))
    expected = None
    for kind, mark in item.marks:
        if mark.name.startswith(("Disabled", "Enabled", "Ignore")) or mark.name == "Test":
            values = values_of(machine, kind, mark)
            place = Place(kind.path, mark.line)
            unless = _skips_when(machine, this, mark.name, values)
            machine.skip(SuppressorKind.SKIP, unless, values.get("value"), place)
            expected = values.get("expected") or values.get("expectedExceptions") or expected
        elif mark.name == "ExpectedToFail":
            machine.skip(SuppressorKind.XFAIL, True, "", Place(kind.path, mark.line))
        elif mark.name == "ExtendWith":
            _call_extensions(machine, kind, mark)
    _call_hooks(machine, objects, _BEFORE)
    if expected is None:
        machine.branch(None, partial(_call, machine, item.owner, item.method, this, row))
    else:
        body = _up_to_the_error(item.owner.function(item.method, this))
        expect_error(machine, expected, Native(lambda _: machine.complete(body, *row)))
    _call_hooks(machine, objects[::-1], _AFTER)


def _up_to_the_error(test: Function) -> Function:
    """Without the verifications at its end, which the expected error keeps from running."""
    body = test.definition.body
    statements = parts(field(test.definition.node, "body"))
    while statements and re.match(r"(\w+\.)?(verify|then|fail)", text_of(statements[-1])):
        statements.pop()
    kept = body._replace(parts=body.parts[: len(statements) or None])
    return replace(test, definition=replace(test.definition, lower_body=lambda: kept))


def _call_extensions(machine: Machine, kind: JavaClass, mark: Annotation) -> None:
    """One of the suite's own may skip the test."""
    for name in (name for node in mark.values.values() for name in _words(node)):
        if isinstance(extension := kind.type_named(name), JavaClass):
            this = extension.create(machine, passing(), None, is_test=True)
            for owner, method in (m for hook in _CALLBACKS for m in extension.methods(hook)):
                machine.branch(None, partial(_call, machine, owner, method, this, ()))


def _call_hooks(
    machine: Machine, objects: list[JavaObject], stages: tuple[tuple[str, ...], ...]
) -> None:
    for names in stages:
        for this in objects:
            for owner, method in _hooks(this.java_class, names):
                machine.branch(None, partial(_call, machine, owner, method, this, ()))


@lru_cache(maxsize=64)
def _hooks(kind: JavaClass, names: tuple[str, ...]) -> list[tuple[JavaClass, Method]]:
    """`Override` stands for what a superclass outside the suite is likely to call first."""
    is_junit_3 = library(JUNIT_4) in kind.foreign_bases

    def is_hook(method: Method) -> bool:
        if is_junit_3 and method.name in names:
            return True
        if [annotation.name for annotation in method.annotations] != ["Override"]:
            return any(a.name in names and a.name != "Override" for a in method.annotations)
        is_own = sum(method.name in owner.declaration.methods for owner in kind.lineage) > 1
        return "Override" in names and method.is_void and not is_own and not is_junit_3

    return [(owner, method) for owner, method in _methods(kind) if is_hook(method)]


def _call(machine: Machine, owner: JavaClass, method: Method, this: JavaObject, row: Row) -> None:
    """The runner supplies the arguments that the row does not."""
    supplied = map(owner.injected, method.parameter_types[len(row) :])
    machine.complete(owner.function(method, this), *row, *supplied)


def _on_versions(values: dict[str, Value]) -> set[bool]:
    """Whether a list or a range of Java's versions has each of those in common use."""
    numbers = {
        key[:3]: [int(n) for v in listed(value) for n in re.findall(r"\d{1,3}", repr(freeze(v)))]
        for key, value in values.items()
    }
    if versions := [*numbers.get("val", ()), *numbers.get("ver", ())]:
        return {version in versions for version in _VERSIONS}
    low, high = max(numbers.get("min") or [0]), min(numbers.get("max") or [999])
    return {low <= version <= high for version in _VERSIONS}


def _skips_when(machine: Machine, this: JavaObject, name: str, values: dict[str, Value]) -> Value:
    if name == "Test":
        return values.get("enabled") is False
    if name in ("Disabled", "Ignore"):
        return True
    values.pop("disabledReason", None)
    what = name.removeprefix("Disabled").removeprefix("Enabled")
    holds: Value
    if what == "OnOs" and "architectures" not in values:
        labels = [freeze(system).label for system in listed(values.get("value"))]
        systems = [_SYSTEMS.get(label, label.lower()) for label in labels]
        holds = operations.binary("in", OPERATING_SYSTEM, systems)
    elif what in ("OnJre", "ForJreRange") and len(verdicts := _on_versions(values)) == 1:
        holds = verdicts.pop()
    elif what == "If" and (
        method := this.java_class.method(machine, str(values.get("value")), this)
    ):
        holds = machine.complete(method)
    else:
        is_limit = not what.startswith("If") or str(values.get("named")).startswith(
            ("os.", "java.")
        )
        holds = applied(f"platform.{name}" if is_limit else name, *map(freeze, values.values()))
    return operations.negate(holds) if name.startswith("Enabled") else holds
