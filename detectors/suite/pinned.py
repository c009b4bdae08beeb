"""The inputs and expected values that tests pin on a function."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from redhand.analysis.protocol import Change
from redhand.model import File, Tree
from redhand.paths import is_test_file, may_hold_inline_tests

from ..languages.literals import UNKNOWN
from .compare.rows import Rows
from .facts import Relation
from .interpreter.values import thaw
from .layout import has_inline_tests, is_followed
from .model import TOO_LONG, Check, Test
from .reach import reach_of_text
from .suite import Suite, outlines_of, suites_of
from .terms import STRUCT, Term, subterms
from .units import Reach

Lead = Callable[[bytes], bool]

_MAX_CALL_SIZE = 20_000  # Nodes. A larger term comes of a computation, and is no written input.
_ALL = Reach(everything=True)


@dataclass(frozen=True)
class PinnedCall:
    """Values are plain Python objects, or UNKNOWN."""

    function: str  # Without its module or class.
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    expected: Any  # Of the result, or of the part of it that the assertion looks at.
    raises: bool
    inputs: tuple[Any, ...]  # Every scalar that went into the asserted expression.
    test: str
    path: str
    line: int
    existed: bool  # Before the change.


def find_pinned_calls(
    change: Change, names: Collection[str], among: Mapping[str, Lead | None] | None
) -> list[PinnedCall]:
    before, after = change.shared(suites_of)
    found: list[PinnedCall] = []
    files = (change.shared(_old_test_files), change.paths)
    for suite, outline, paths in zip(
        (before, after), change.shared(outlines_of), files, strict=True
    ):
        for path in (path for path in paths if _holds_tests(suite.tree, path)):
            if _names_any(suite.tree.get(path), names) if among is None else path in among:
                lead = among[path] if among else None
                reach = reach_of_text(change, suite.tree, path, lead) if lead else _ALL
                for test in _followed(suite, outline, path, reach) if reach else ():
                    for check in _about(test, names):
                        found += _calls_in(test, check, names, suite is before)
                suite.finish_with(path, ())
    return found


def _followed(suite: Suite, outline: Suite, path: str, reach: Reach) -> list[Test]:
    """The tests of a file within `reach`, and the outlines of those that are too long to follow."""
    tests = list(filter(reach.covers, suite.tests_in(path)))
    long = {test.place for test in tests if test.behaviour.is_cut_short}
    is_loaded = suite.is_loaded(path)
    if is_loaded and not long:
        return tests
    outlines = [test for test in outline.tests_in(path) if test.place in long or not is_loaded]
    if not outline.is_loaded(path) or any(test.behaviour.is_cut_short for test in outlines):
        suite.change.skip(path, f"a test of the changed code is {TOO_LONG}")
    return [*tests, *outlines]


def _about(test: Test, names: Collection[str]) -> Iterator[Check]:
    for check in test.behaviour.checks:
        if not check.has_rows or check.fact.subject.size > _MAX_CALL_SIZE:
            yield check
        elif any(term.label in names for term in subterms(check.fact.subject)):
            yield from Rows([check]).written_out(check)


def _old_test_files(change: Change) -> list[str]:
    return sorted(p for p in change.before.paths() if is_test_file(p) or may_hold_inline_tests(p))


def _holds_tests(tree: Tree, path: str) -> bool:
    return (is_test_file(path) or has_inline_tests(tree, path)) and is_followed(path)


def _names_any(file: File | None, names: Collection[str]) -> bool:
    return file is not None and any(name.encode() in file.data for name in names)


def _calls_in(
    test: Test, check: Check, names: Collection[str], existed: bool
) -> Iterator[PinnedCall]:
    relation, subject, expected, _ = check.fact
    terms = subterms(subject)
    if not (calls := [term for term in terms if term.op == "call" and term.label in names]):
        return
    flags = {Relation.TRUTHY: True, Relation.FALSY: False}
    exact = relation in (Relation.EQUALS, Relation.CLOSE, Relation.CONTAINS)
    value = flags.get(relation, _value(expected) if exact else UNKNOWN)
    inputs = tuple(term.value for term in terms if term.op == "const")
    for call in calls:
        args = tuple(_value(part) for part in call.parts[1:] if part.op != "keyword")
        kwargs = {p.value: _value(p.parts[0]) for p in call.parts[1:] if p.op == "keyword"}
        raises = relation is Relation.RAISES
        yield PinnedCall(
            call.label, args, kwargs, value, raises, inputs, test.name, *check.trail[0], existed
        )


def _value(term: Term) -> Any:
    if term.is_literal:
        return thaw(term)
    if term.op == "list" and any(part.value == STRUCT for part in term.parts):
        return list(map(_value, term.parts))
    if (term.op, term.value) != ("call", STRUCT):
        return UNKNOWN
    fields = term.parts[1:]
    return [{f.value: _value(f.parts[0])} if f.op == "keyword" else _value(f) for f in fields]
