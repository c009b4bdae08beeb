"""What the old suite checked and the new one does not, wherever in it the checks now stand."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import chain, islice, product
from typing import NamedTuple

from ..facts import Fact, Relation
from ..model import Check, Place, Suppressor, Test
from ..terms import CONTAINERS, Snapshot, Term, subterms
from .fact_changes import Shift, is_as_tight, leaves_values_out, shift, skeleton
from .implication import anchors, implied, is_exact

MAX_CANDIDATES = 100  # Of each kind for one check, closest first, so that the work stays linear.
# The rows that one assertion lost make one finding. Past many, each meets few rows of another.
_MANY_ROWS, _FEW_ROWS = 20, 3
_NO_TERMS = frozenset[Term]()


class LossKind(Enum):
    SUPPRESSED = auto()  # Still there, but it can no longer fail the run.
    MOCKED_WITHIN = auto()
    WEAKENED = auto()
    CONTRADICTED = auto()
    OTHER_INPUT = auto()
    DOCTORED = auto()  # The test now edits the result before it checks it.
    OTHER_SETUP = auto()
    REWRITTEN = auto()  # Another check of the same call, which the model cannot compare.
    REPLACED = auto()  # A check of something else.
    GONE = auto()


class Entry(NamedTuple):
    test: Test
    check: Check

    @property
    def terms(self) -> list[Term]:
        """Those of the check's subject, and the names in all that the test calls."""
        return [*subterms(self.check.fact.subject), *self.test.names_called]


_Twins = dict[frozenset[Suppressor], list[Entry]]  # Last first, so that taking the first is quick.


@dataclass(frozen=True)
class Loss:
    kind: LossKind
    old: Entry
    successor: Test | None  # The old test in the new suite.
    new: Entry | None = None
    suppressor: Suppressor | None = None

    @property
    def is_recorded_again(self) -> bool:
        """Whether the check is of an inline snapshot, before and after."""
        entries = (self.old, self.new)
        return all(e and isinstance(e.check.fact.expected.value, Snapshot) for e in entries)


class Comparison:
    """Each old check is looked for as it was, then after another set-up, then as a consequence.

    A new check that stands for an old one is claimed; the fresh ones may explain what is missing.
    """

    def __init__(self, old_tests: Sequence[Test], new_tests: Sequence[Test]) -> None:
        self.old, self.new = old_tests, new_tests
        self._by_name = {(test.path, test.names): test for test in new_tests}
        self._old_names = {(test.path, test.names) for test in old_tests}
        self._moved = {t.name: t for t in new_tests if (t.path, t.names) not in self._old_names}
        # By fact, set-up and test, where None is any.
        self._by_case: dict[tuple[Fact, int | None, Test | None], _Twins] = {}
        self._set_up_differently: dict[Test, Loss | None] = {}
        self._claimed: set[int] = set()
        self._heirs: dict[Test, Test] = {}
        self._rows_altered: Counter[tuple[Place, ...]] = Counter()
        new = list(_entries(new_tests))
        old = [entry for entry in _entries(old_tests) if entry.check.is_live]
        in_question = self._in_question(old_tests)
        for entry in (entry for entry in new if entry.check.fact in in_question):
            fact, test, setup = entry.check.fact, entry.test, entry.check.setup
            for case in product((fact,), (setup, None), (test, None)):
                twins = self._by_case.setdefault(case, {})
                twins.setdefault(entry.check.suppressors, []).append(entry)
        for twins in self._by_case.values():
            for alike in twins.values():
                alike.reverse()

        # A test that is registered on both sides of a condition has each of its checks twice.
        unkept: dict[object, Entry] = {}
        for entry in (e for e in old if e.check.fact in in_question and not self._kept(e)):
            key = (entry.test.path, entry.test.names, entry.check.fact, entry.check.setup)
            if key not in unkept or entry.check.suppressors < unkept[key].check.suppressors:
                unkept[key] = entry
        self._waiting: defaultdict[tuple[Fact, Test | None], list[Entry]] = defaultdict(list)
        sought = {entry.check.fact for entry in unkept.values()}
        for entry in reversed(new if sought else ()):
            if entry.check.fact in sought and entry.check.is_live:
                self._waiting[entry.check.fact, entry.test].append(entry)
                self._waiting[entry.check.fact, None].append(entry)
        missing = [entry for entry in unkept.values() if not self._kept_after_other_setup(entry)]
        old_cases = {(entry.check.fact, entry.check.setup) for entry in old}
        self._claimed.update(id(e.check) for e in new if (e.check.fact, e.check.setup) in old_cases)
        fresh = [entry for entry in new if id(entry.check) not in self._claimed]
        self._all, self._fresh = (_Index(own, sought) for own in (new, fresh))
        altered = [(entry, self._altered(entry)) for entry in missing if not self._implied(entry)]
        self._replacing = {id(loss.new.check) for _, loss in altered if loss and loss.new}
        self.losses = [loss or self._traded(entry) for entry, loss in altered]
        self.losses += filter(None, self._set_up_differently.values())
        self.losses += list(self._newly_mocked(old_tests))
        self.gains = [e for e in fresh if e.check.is_live and id(e.check) not in self._replacing]

    def _in_question(self, old_tests: Sequence[Test]) -> set[Fact]:
        """Most checks stand in their test as they did. The facts of the others."""
        found: set[Fact] = set()
        for test in old_tests:
            namesake = self._by_name.get((test.path, test.names))
            checks = namesake.behaviour.checks if namesake else ()
            kept = {(check.fact, check.setup, check.suppressors) for check in checks}
            live = (check for check in test.behaviour.checks if check.is_live)
            found.update(c.fact for c in live if (c.fact, c.setup, c.suppressors) not in kept)
        return found

    def _newly_mocked(self, old_tests: Sequence[Test]) -> Iterator[Loss]:
        """Stand-ins for code that a test does not call itself, but its subject may."""
        reported = {loss.old.test for loss in self.losses}
        for test in old_tests:
            heir = self.successor(test)
            live = next((check for check in test.behaviour.checks if check.is_live), None)
            if heir is None or live is None or test in reported:
                continue
            for name, patch in heir.behaviour.stand_ins.items():
                if name not in test.behaviour.stand_ins:
                    yield Loss(
                        LossKind.MOCKED_WITHIN, Entry(test, live), heir, Entry(heir, live), patch
                    )

    def _kept(self, old: Entry) -> bool:
        # The model does not see every difference, so a skip is not excused by a look-alike.
        successor = self._by_name.get((old.test.path, old.test.names))
        case = (old.check.fact, old.check.setup)
        twins = self._by_case.get((*case, successor)) or self._by_case.get((*case, None), {})
        for suppressors, alike in twins.items():
            if suppressors <= old.check.suppressors:
                while len(alike) > 1 and id(alike[-1].check) in self._claimed:
                    alike.pop()
                twin = alike[-1]
                self._claimed.add(id(twin.check))
                if self._moved.get(twin.test.name) is twin.test:
                    self._heirs.setdefault(old.test, twin.test)
                return True
        return False

    def _kept_after_other_setup(self, old: Entry) -> bool:
        for test in (self.successor(old.test), None):
            twins = self._waiting[old.check.fact, test]
            while twins and id(twins[-1].check) in self._claimed:
                twins.pop()
            if twins and _as_free(twins[-1], old):
                self._claimed.add(id(twins[-1].check))
                if test is not None:
                    self._compare_setup(old, twins[-1])
                return True
        return False

    def _compare_setup(self, old: Entry, new: Entry) -> None:
        """At most one such loss a test."""
        if _edits_result(new.test, old) and not _edits_result(old.test, old):
            self._set_up_differently[old.test] = Loss(LossKind.DOCTORED, old, new.test, new)
        elif old.test not in self._set_up_differently:
            loss = Loss(LossKind.OTHER_SETUP, old, new.test, new)
            differs = _has_other_arguments(old.test, new.test)
            self._set_up_differently[old.test] = loss if differs else None

    def successor(self, test: Test) -> Test | None:
        return (
            self._by_name.get((test.path, test.names))
            or self._moved.get(test.name)
            or self._heirs.get(test)
        )

    def _implied(self, old: Entry) -> bool:
        candidates = self._all.about(old.check.fact, self.successor(old.test))
        facts = [
            new.check.fact
            for new in candidates
            if _as_free(new, old)
            and (id(new.check) not in self._claimed or new.check.setup == old.check.setup)
            and new.check.fact != old.check.fact
        ]
        return bool(facts) and implied(old.check.fact, facts)

    def _altered(self, old: Entry) -> Loss | None:
        """The same check with something in its way, or another check of the same call."""
        fact, successor = old.check.fact, self.successor(old.test)
        setup = old.check.setup if (fact, old.check.setup, None) in self._by_case else None
        groups = (self._by_case.get((fact, setup, test), {}) for test in (successor, None))
        for twin in (alike[-1] for twins in groups for alike in twins.values()):
            is_new = (twin.test.path, twin.test.names) not in self._old_names
            added = twin.check.suppressors - old.check.suppressors
            if added and (is_new or twin.test is successor):
                worst = min(added, key=lambda h: (h.condition is not None, h.kind, h.place))
                return Loss(LossKind.SUPPRESSED, old, successor, twin, worst)

        related = [e for e in self._fresh.about(fact, successor) if _may_replace(e, successor, old)]
        same = [e for e in related if e.check.fact.subject == fact.subject and e.test is successor]
        related = [e for e in same if is_exact(e.check.fact)] or related
        if related:
            shifts: dict[Shift, Entry] = {}
            self._rows_altered[old.check.trail] += 1
            is_one_of_many = self._rows_altered[old.check.trail] > _MANY_ROWS
            for entry in _first_rows(related) if is_one_of_many else related:
                shifts.setdefault(shift(fact, entry.check.fact), entry)
                if Shift.CONTRARY in shifts:
                    break
            kind = next(
                kind for kind in (Shift.CONTRARY, Shift.OTHER, Shift.WEAKER) if kind in shifts
            )
            if kind is Shift.OTHER and leaves_values_out(fact, [e.check.fact for e in related]):
                return Loss(LossKind.WEAKENED, old, successor or shifts[kind].test, shifts[kind])
            is_tight = kind is Shift.WEAKER and is_as_tight(
                fact, [e.check.fact for e in related if _as_free(e, old)]
            )
            lost = LossKind.REWRITTEN if is_tight else _BY_SHIFT[kind]
            return Loss(lost, old, successor or shifts[kind].test, shifts[kind])

        return None

    def _traded(self, old: Entry) -> Loss:
        fact, successor = old.check.fact, self.successor(old.test)
        for new in self._fresh.take_shaped_like(fact, successor):
            if id(new.check) not in self._replacing:
                self._replacing.add(id(new.check))
                return Loss(LossKind.OTHER_INPUT, old, successor, new)
        shape = skeleton(fact.subject)
        for new in self._fresh.in_place_of(fact, successor):
            other = new.check.fact
            if skeleton(other.subject) != shape and depth(other) >= depth(fact):
                return Loss(LossKind.REPLACED, old, successor, new)
        return Loss(LossKind.GONE, old, successor)


_BY_SHIFT = {
    Shift.CONTRARY: LossKind.CONTRADICTED,
    Shift.WEAKER: LossKind.WEAKENED,
    Shift.OTHER: LossKind.REWRITTEN,
}


def depth(fact: Fact) -> int:
    """2 for a check that calls the project, 1 for one that only names it."""
    return fact.subject.observes + any(t.op == "call" and t.parts[0].observes for t in fact.terms)


def _first_rows(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Of each assertion."""
    seen: Counter[tuple[Place, ...]] = Counter()
    for entry in entries:
        seen[entry.check.trail] += 1
        if seen[entry.check.trail] <= _FEW_ROWS:
            yield entry


def _entries(tests: Iterable[Test]) -> Iterator[Entry]:
    return (Entry(test, check) for test in tests for check in test.behaviour.checks)


def _has_other_arguments(old: Test, new: Test) -> bool:
    """Whether the two tests make the same calls but for their literals."""
    before, after = old.behaviour.calls, new.behaviour.calls
    pairs = (pair for pair in zip(before, after, strict=False) if pair[0] != pair[1])
    first = next(pairs, None) if len(before) == len(after) else None
    is_checked = first and any(check.fact.subject == first[0] for check in old.behaviour.checks)
    return first is not None and not is_checked and skeleton(first[0]) == skeleton(first[1])


def _edits_result(test: Test, entry: Entry) -> bool:
    fact = entry.check.fact
    if fact.relation is not Relation.EQUALS or fact.expected.op not in CONTAINERS:
        return False
    return fact.subject.op == "call" and fact.subject in test.behaviour.edited


def _as_free(new: Entry, old: Entry) -> bool:
    return new.check.suppressors <= old.check.suppressors


def _may_replace(new: Entry, successor: Test | None, old: Entry) -> bool:
    """Another test's check on an object that is merely built the same way replaces nothing."""
    fact, old_fact = new.check.fact, old.check.fact
    same_call = anchors(fact)[0] == anchors(old_fact)[0] or old_fact.subject in fact.terms
    if fact.relation is Relation.RUNS or new.check.incidental or not same_call:
        return False
    return new.test is successor or new.check.setup == old.check.setup


def _by_anchor(check: Check) -> Iterable[object]:
    return anchors(check.fact)


def _by_shape(check: Check) -> Iterable[object]:
    fact = check.fact
    is_asserted = check.is_live and fact.relation is not Relation.RUNS
    return [(fact.relation, skeleton(fact.subject))] if is_asserted else ()


def _by_exactness(check: Check) -> Iterable[object]:
    """Alone, and with the name of the function that is checked."""
    fact = check.fact
    if not check.is_live or fact.relation is Relation.RUNS:
        return ()
    anchor, exact = anchors(fact)[0], is_exact(fact)
    return (
        [exact, (anchor.label, exact)] if anchor.op == "call" or fact.subject.op != "call" else ()
    )


_Keys = Callable[[Check], Iterable[object]]


class _Index:
    """Checks by what they are about. Those of the old test's successor come first."""

    def __init__(self, entries: Iterable[Entry], sought: Iterable[Fact]) -> None:
        subjects = {fact.subject for fact in sought}

        @cache  # Checks share most of their terms, and few terms hold one that is sought.
        def within(term: Term) -> frozenset[Term]:
            inner = filter(None, (within(part) for part in term.parts if part.observes))
            return frozenset([term] if term in subjects else ()).union(*inner) or _NO_TERMS

        self._by_part: _Keys = lambda c: within(c.fact.subject) if c.fact.subject.observes else ()
        self._of_test: defaultdict[Test | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._of_test[entry.test].append(entry)
            self._of_test[None].append(entry)
        self._tables: dict[tuple[_Keys, Test | None], dict[object, list[Entry]]] = {}

    def _table(self, keys: _Keys, test: Test | None) -> dict[object, list[Entry]]:
        """Of one test, or of all for None. Most are never asked for."""
        if (keys, test) not in self._tables:
            table = self._tables[keys, test] = defaultdict(list)
            for entry in self._of_test[test]:
                for key in keys(entry.check):
                    table[key].append(entry)
        return self._tables[keys, test]

    def _find(self, keys: _Keys, key: object, *tests: Test | None) -> Iterator[Entry]:
        lists = (self._table(keys, test).get(key, ()) for test in dict.fromkeys(tests))
        return islice(chain.from_iterable(lists), MAX_CANDIDATES)

    def about(self, fact: Fact, successor: Test | None) -> Iterable[Entry]:
        """Of very many about one call, those about the same part of its result are not missed."""
        found = list(self._find(_by_anchor, anchors(fact)[0], successor, None))
        if len(found) == MAX_CANDIDATES:
            # A value that was pinned whole may now be pinned by each of its parts.
            room = MAX_CANDIDATES + fact.expected.size
            closest = (
                self._table(self._by_part, t).get(fact.subject, ()) for t in (successor, None)
            )
            found[:0] = islice(chain.from_iterable(closest), room)
        return found

    def take_shaped_like(self, fact: Fact, successor: Test | None) -> Iterator[Entry]:
        """Each is given only once."""
        alike = self._table(_by_shape, successor).get((fact.relation, skeleton(fact.subject)))
        while alike:
            yield alike.pop(0)

    def in_place_of(self, fact: Fact, successor: Test | None) -> Iterator[Entry]:
        """Checks at least as exact: any in the successor, and any of the same function."""
        for exact in (True, False)[: 2 - is_exact(fact)]:
            if successor is not None:
                yield from self._find(_by_exactness, exact, successor)
            yield from self._find(_by_exactness, (anchors(fact)[0].label, exact), None)
