"""Tests too long to follow are compared in outline: each loop once, and each table row by row."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from redhand.analysis.protocol import Change
from redhand.paths import is_suite_code

from ..facts import Fact
from ..layout import has_inline_tests
from ..model import TOO_LONG, Check, Place, Suppressor, Test, follow_both
from ..scope import Scope
from ..suite import Suite, outlines_of
from ..terms import Term
from ..units import words_of
from .implication import anchors, implied
from .losses import MAX_CANDIDATES, Comparison, Entry, Loss
from .rows import MAX_NUMBERS, Rows, sampled_conditions

_MAX_ROWS_SHOWN = 300  # Of those that one assertion lost. The first is enough for a finding.

_Case = tuple[Fact, frozenset[Suppressor]]


def settle_long_tests(scope: Scope, followed: Comparison) -> tuple[list[Loss], list[Entry]]:
    """The losses and gains of `followed`, with what it could not tell taken from the outlines."""
    cut_short = {test for test in (*followed.old, *followed.new) if test.behaviour.is_cut_short}
    unfinished = {
        test
        for test in followed.old
        if test in cut_short or followed.successor(test) in cut_short or test.path in scope.unloaded
    }
    # A check that seems lost may be a row of a new table, or lie past where a test was cut short.
    tables = [entry for entry in followed.gains if entry.check.has_rows]
    unread = scope.unloaded | {test.path for test in cut_short.intersection(followed.new)}
    texts = (file.data for file in map(scope.change.after.get, unread) if file)
    labels = {"", *(_anchor(entry).label for entry in tables)}.union(*map(words_of, texts))
    losses: list[Loss] = []
    unsure: list[Loss] = []
    for loss in followed.losses:
        if loss.old.test not in unfinished:
            may_be_kept = (tables or unread) and _anchor(loss.old).label in labels
            (unsure if may_be_kept or loss.old.check.has_rows else losses).append(loss)
    if not (unsure or unfinished or scope.unloaded):
        return losses, followed.gains

    in_question = unfinished | {loss.old.test for loss in unsure}
    lost_tables = (loss.old for loss in unsure if loss.old.check.has_rows)
    long = unfinished.union(cut_short, (entry.test for entry in (*tables, *lost_tables)))
    sides = zip(scope.change.shared(outlines_of), _with_counterparts(followed, long), strict=True)
    old, new = (_outlines(suite, tests, scope.unloaded) for suite, tests in sides)
    follow_both(old, new)
    settled = {test.place for test in new}
    checks = [*(loss.old.check for loss in unsure), *(c for t in old for c in t.behaviour.checks)]
    others = _with_counterparts(followed, in_question | _may_make(followed, checks, unfinished))
    for outlines, tests in zip((old, new), others, strict=True):
        places = {test.place for test in outlines}
        outlines += (test for test in tests if test.place not in places)
    outlined = _compare(old, new)
    _list_sampled(scope.change, old, new, outlined)

    reached = {_assertion(Entry(test, c)) for test in old for c in test.behaviour.checks}
    losses += (loss for loss in unsure if _assertion(loss.old) not in reached)
    assertions = {_assertion(loss.old) for loss in unsure}
    whole = {test.place for test in unfinished}
    losses += (
        loss
        for loss in outlined.losses
        if _assertion(loss.old) in assertions
        or loss.old.test.place in whole
        or loss.old.test.path in scope.unloaded
    )
    _list_unjudged(scope, in_question, outlined)
    gains = [entry for entry in followed.gains if entry.test.place not in settled]
    return losses, gains + [entry for entry in outlined.gains if entry.test.place in settled]


def _assertion(entry: Entry) -> tuple[Place, Place]:
    return entry.test.place, entry.check.trail[0]


def _with_counterparts(followed: Comparison, tests: set[Test]) -> tuple[list[Test], list[Test]]:
    """The old and the new versions of these tests, each of which is one or the other."""
    old = [test for test in followed.old if test in tests or followed.successor(test) in tests]
    wanted = tests.union(map(followed.successor, old))
    return old, [test for test in followed.new if test in wanted]


def _outlines(suite: Suite, tests: Collection[Test], unloaded: Collection[str]) -> list[Test]:
    """By place, since a title may hold the values of a row."""
    places = {test.place for test in tests}
    found: list[Test] = []
    for path in sorted({test.path for test in tests}.union(unloaded)):
        own = [test for test in suite.tests_in(path) if test.place in places or path in unloaded]
        suite.finish_with(path, own)
        found += own
    return found


def _may_make(followed: Comparison, checks: list[Check], unfinished: set[Test]) -> set[Test]:
    """The new tests that may now make one of these old checks, or another in its place."""
    may_match = _matcher(checks)
    changed = (*followed.gains, *(loss.new for loss in followed.losses if loss.new))
    paths = {test.path for test in unfinished}
    tests = {entry.test for entry in changed if may_match(entry.check)}
    return tests.union(test for test in followed.new if test.path in paths)


def _matcher(checks: Iterable[Check]) -> Callable[[Check], bool]:
    """Whether a check may be about the same function as one of these, for some row."""
    labels = set(map(_function_of, checks))
    return lambda check: None in labels or _function_of(check) in labels or not _function_of(check)


def _function_of(check: Check) -> str | None:
    """None if a table has the function."""
    anchor = anchors(check.fact)[0]
    return None if anchor.has_rows and not anchor.label else anchor.label


def _list_unjudged(scope: Scope, in_question: Iterable[Test], outlined: Comparison) -> None:
    change = scope.change
    for path in scope.unloaded:
        if not all(suite.is_loaded(path) for suite in change.shared(outlines_of)):
            change.skip(path, f"what it does on import is {TOO_LONG}")
    judged = {
        test.place
        for test in outlined.old
        if not any(t and t.behaviour.is_cut_short for t in (test, outlined.successor(test)))
    }
    # Where the tests were only added to, and lost nothing as far as they could be followed.
    losing = {loss.old.test.place for loss in outlined.losses}
    texts = {test.text for test in outlined.new} if _only_added_lines(change) else set()
    judged.update(t.place for t in outlined.old if t.text in texts and t.place not in losing)
    for test in sorted(in_question, key=lambda test: test.place):
        if test.place not in judged:
            change.skip(test.path, f"`{test.name}` is {TOO_LONG}")


def _list_sampled(change: Change, old: list[Test], new: list[Test], outlined: Comparison) -> None:
    """A new condition that drops none of the numbers tried may still drop another."""
    losing = {loss.old.test.place for loss in outlined.losses}
    kept = {(test.path, test.names) for test in old if test.place not in losing}
    known = sampled_conditions(check for test in old for check in test.behaviour.checks)
    for test in new:
        if (test.path, test.names) in kept and sampled_conditions(test.behaviour.checks) - known:
            reason = f"has a new condition on a range of more than {MAX_NUMBERS:,} numbers"
            change.skip(test.path, f"`{test.name}` {reason}")


def _only_added_lines(change: Change) -> bool:
    for path in (p for p in change.paths if is_suite_code(p) or has_inline_tests(change.before, p)):
        old, new = (getattr(tree.get(path), "data", b"") for tree in (change.before, change.after))
        remaining = iter(new.splitlines())
        if not all(line in remaining for line in old.splitlines()):
            return False
    return True


def _compare(old: Sequence[Test], new: Sequence[Test]) -> Comparison:
    sides = [
        [Entry(t, check) for t in tests for check in t.behaviour.checks] for tests in (old, new)
    ]
    same = {_case(e) for e in sides[0]} & {_case(e) for e in sides[1]}
    differing = [[e.check for e in side if _case(e) not in same] for side in sides]
    may_match = _matcher(differing[0])
    rows = Rows([check for checks in differing for check in checks if may_match(check)])
    kept: defaultdict[Test, list[Check]] = defaultdict(list)
    before: list[list[Entry]] = []
    after: list[list[Entry]] = []
    for side, tables in zip(sides, (before, after), strict=True):
        for test, check in side:
            if check.has_rows and _case(Entry(test, check)) not in same and may_match(check):
                tables.append([Entry(test, row) for row in rows.written_out(check)])
            else:
                kept[test].append(replace(check, setup=0))
    plain = [[e for e in side if not e.check.has_rows] for side in sides]
    for test, check in _differing(before, after, *plain):
        kept[test].append(check)
    return Comparison(*([_with_checks(test, kept[test]) for test in tests] for tests in (old, new)))


def _differing(
    before: list[list[Entry]], after: list[list[Entry]], old: list[Entry], new: list[Entry]
) -> list[Entry]:
    """The rows worth comparing, of each assertion's. `old` and `new` are the other checks."""
    old_rows, new_rows = ([e for table in side for e in table] for side in (before, after))
    old_cases, new_cases = set(map(_case, old_rows)), set(map(_case, (*new, *new_rows)))
    added = [entry for entry in new_rows if _case(entry) not in old_cases]
    about: defaultdict[Term, list[Entry]] = defaultdict(list)
    for entry in (*new, *added):
        for key in {entry.check.fact.subject, _anchor(entry)}:
            about[key].append(entry)

    def is_implied(entry: Entry) -> bool:
        fact, suppressors = _case(entry)
        related = about.get(fact.subject) or about[_anchor(entry)]
        free = [e.check for e in related[:MAX_CANDIDATES] if e.check.suppressors <= suppressors]
        return implied(fact, [check.fact for check in free])

    lost: list[Entry] = []
    anchored, left_out = set(map(_anchor, old)), 0
    wanted = set(anchored)
    for table in before:
        missing = {
            case: entry
            for entry in table
            if entry.check.is_live and (case := _case(entry)) not in new_cases
        }.values()
        anchored.update(map(_anchor, missing))
        altered = (e for e in missing if _anchor(e) in about and not is_implied(e))
        gone = [entry for entry in missing if _anchor(entry) not in about]
        lost += (*islice(altered, _MAX_ROWS_SHOWN), *gone[:_MAX_ROWS_SHOWN])
        left_out += len(gone[_MAX_ROWS_SHOWN:])
    wanted.update(map(_anchor, lost))
    related = [entry for entry in added if _anchor(entry) in wanted]
    # As many new rows are left out as lost ones, so that a table that shrank still has.
    others = [entry for entry in added if _anchor(entry) not in anchored][left_out:]
    # One row that stays shows that its assertion does.
    stays = {_case(e) for t in after for e in islice((e for e in t if _case(e) in old_cases), 1)}
    common = [entry for entry in (*old_rows, *new_rows) if _case(entry) in stays]
    return [*common, *lost, *related, *others[: len(lost) + _MAX_ROWS_SHOWN]]


def _case(entry: Entry) -> _Case:
    return entry.check.fact, entry.check.suppressors


def _anchor(entry: Entry) -> Term:
    return anchors(entry.check.fact)[0]


def _with_checks(test: Test, checks: list[Check]) -> Test:
    copy = replace(test)
    copy.behaviour = replace(test.behaviour, checks=checks)
    return copy
