"""Whether the facts of a new suite imply one fact of the old."""

import builtins
from collections.abc import Sequence
from functools import lru_cache

from ..facts import NOTHING, Fact, Relation
from ..interpreter.operations import reduce
from ..terms import Term, applied, const, negated, subterms

# These keep all that an equality can see.
FAITHFUL = (
    "list",
    "tuple",
    "dict",
    "repr",
    "Array.from",
    "json.dumps",
    "JSON.stringify",
)
_LOSSY = frozenset(
    {"abs", "bool", "count", "frozenset", "int", "keys", "len", "max", "min", "round", "set"}
    | {"sorted", "sum", "type", "lower", "upper", "strip", "toLowerCase", "trim", "Set"}
    | {"toSorted", "toUpperCase", "toFixed"}
)
EXACT = frozenset({Relation.EQUALS, Relation.CLOSE, Relation.RAISES, Relation.PASSES})
UPPER, LOWER = (Relation.BELOW, Relation.AT_MOST), (Relation.ABOVE, Relation.AT_LEAST)
_MAX_LEAVES = 800


@lru_cache(maxsize=2**16)
def anchors(fact: Fact) -> list[Term]:
    """The calls into the project that a fact is about, outermost first; failing that, its names."""
    terms = subterms(fact.subject, fact.expected, observing=True)
    calls = [term for term in terms if term.op == "call" and term.parts[0].observes]
    own = [call for call in calls if call.label not in _LOSSY]
    return own or calls or [term for term in terms if term.op == "name"] or [fact.subject]


def is_exact(fact: Fact) -> bool:
    subject = fact.subject
    return fact.relation in EXACT and not (subject.op == "call" and subject.label in _LOSSY)


@lru_cache(maxsize=2**12)
def leaves(*terms: Term) -> tuple[Term, ...]:
    """The literals and the project's names, in order, without the way they are put together."""
    found: list[Term] = []
    pending = list(reversed(terms))
    while pending and len(found) < _MAX_LEAVES:
        term = pending.pop()
        if term.op in ("const", "name", "attribute"):
            found.append(term if term.op == "const" else const(term.label))
        elif term.op == "row":
            found.append(term)
        elif term.op in ("binary", "unary", "opaque", "any") or (
            term.op == "library" and term.value not in FAITHFUL
        ):
            found.append(const(term.value))
        pending.extend(reversed(term.parts))
    return (*found, *pending)  # What is left still compares, as it is put together.


def implied(old: Fact, new: Sequence[Fact]) -> bool:
    if any(_implies(fact, old) for fact in new):
        return True
    if reduce(predicate_of(old), _pins(new, old)) is True:
        return True
    return old.relation is Relation.EQUALS and _implied_in_parts(old, new)


def _pins(facts: Sequence[Fact], goal: Fact) -> dict[Term, Term]:
    pins = {}
    for fact in facts:
        if fact.relation is Relation.EQUALS:
            pins[fact.subject] = fact.expected
            blind_to_order = fact.subject.calls("sorted") and goal.subject.calls("set", "len")
            if fact.subject.calls("list", "tuple", "dict") or blind_to_order:
                pins.setdefault(fact.subject.parts[-1], fact.expected)
    return pins


def predicate_of(fact: Fact) -> Term:
    relation, subject, expected, margin = fact
    if relation in (Relation.TRUTHY, Relation.FALSY):
        return (
            negated(subject) if relation is Relation.FALSY else Term("not", None, negated(subject))
        )
    if relation in (Relation.CONTAINS, Relation.LACKS):
        return Term(
            "binary", "in" if relation is Relation.CONTAINS else "not in", expected, subject
        )
    if relation is Relation.CLOSE:
        return Term("binary", "<=", applied("abs", Term("binary", "-", subject, expected)), margin)
    if relation is Relation.INSTANCE:
        return applied("isinstance", subject, expected)
    return Term("binary", relation.value, subject, expected)


def comparison_holds(sign: str, left: Term, right: Term) -> bool:
    return reduce(Term("binary", sign, left, right), {}) is True


def _implies(new: Fact, old: Fact) -> bool:
    if old.relation in (Relation.RUNS, Relation.REPEATS):
        return new.relation is not Relation.RAISES and old.subject in new.terms
    if old.relation is Relation.CONTAINS and Term("index", None, *old[1:3]) in new.terms:
        return isinstance(old.expected.value, str) and new.relation is not Relation.RAISES
    if new.subject != old.subject:
        return _respelled(new, old) or (is_presence(old) and old.subject in new.terms)
    if new.relation is Relation.RAISES:
        same_name = new.expected.label == old.expected.label != ""
        same_error = (
            same_name or new.expected == old.expected or _covers(old.expected, new.expected)
        )
        return old.relation is new.relation and same_error
    if new.relation is old.relation is Relation.CONTAINS and comparison_holds(
        "in", old.expected, new.expected
    ):
        return new.expected.op == "const"
    if new.relation is old.relation is Relation.CLOSE:
        return new.expected == old.expected and comparison_holds(
            "<=", new.margin, _slack(old.margin)
        )
    for sign, relations in (("<", UPPER), (">", LOWER)):
        if new.relation in relations and old.relation in relations:
            same = new.expected == old.expected and new.relation is relations[0]
            return same or comparison_holds(sign, new.expected, old.expected)
    if is_presence(old):
        return new.relation not in (
            Relation.FALSY,
            Relation.DIFFERS,
            Relation.REPEATS,
            Relation.RUNS,
        ) and not (new.relation is Relation.EQUALS and new.expected.is_literal)
    tightened = new.relation is Relation.EQUALS and not new.expected.is_literal
    return tightened and (old.relation not in EXACT or new.expected == old.expected)


def _slack(margin: Term) -> Term:
    """Frameworks' default tolerances differ a little."""
    return Term("binary", "*", margin, const(1.01))


def is_any_error(kind: Term) -> bool:
    return kind == NOTHING or kind.label in ("Exception", "BaseException", "Error", "Throwable")


def _covers(kind: Term, other: Term) -> bool:
    """Whether every error of the `other` kind is one of this kind, as far as the language says."""
    wide, narrow = (getattr(builtins, term.label, None) for term in (kind, other))
    return is_any_error(kind) or wide in getattr(narrow, "__mro__", ())


def is_presence(fact: Fact) -> bool:
    return fact.relation is Relation.DIFFERS and fact.expected == NOTHING


def _respelled(new: Fact, old: Fact) -> bool:
    if new.relation is not old.relation or new.margin != old.margin:
        return False
    if new.relation in (Relation.EQUALS, Relation.DIFFERS) and (new.subject, new.expected) == (
        old.expected,
        old.subject,
    ):
        return True
    if new.subject.calls("list", "tuple") and old.expected.op == "dict":
        return False
    if new.subject.calls(*FAITHFUL) and new.subject.parts[1:2] == (old.subject,):
        return reduce(predicate_of(new), {old.subject: old.expected}) is True or (
            new.expected.parts[1:2] == (old.expected,)
        )
    return leaves(new.subject) == leaves(old.subject) and leaves(new.expected) == leaves(
        old.expected
    )


def _implied_in_parts(old: Fact, new: Sequence[Fact]) -> bool:
    """`x == [1, 2]` from its length and each element; `x == {...}` from each key."""
    subject, expected = old.subject, old.expected
    if _pinched(old, new):
        return True
    if isinstance(expected.value, str):
        size = Fact(Relation.EQUALS, applied("len", subject), const(len(expected.value)))
        whole = (fact for fact in new if fact != size and expected in fact.terms)
        return size in new and any(
            f.relation in (Relation.TRUTHY, Relation.CONTAINS) for f in whole
        )
    if expected.op not in ("list", "tuple", "dict"):
        return False
    size = Fact(Relation.EQUALS, applied("len", subject), const(len(expected.parts)))
    if (expected.op == "list" or not expected.parts) and size not in new:
        return False
    entries = [p.parts if p.op == "pair" else (const(at), p) for at, p in enumerate(expected.parts)]
    known, mentioned = set(new), set(subterms(*(fact.subject for fact in new)))

    def pinned(key: Term, value: Term) -> bool:
        ways = [Term("index", None, subject, key), Term("attribute", key.value, subject)]
        if expected.op != "dict":
            ways[1] = Term("index", None, subject, const(key.value - len(entries)))
        facts = [Fact(Relation.EQUALS, way, value) for way in ways]
        return any(
            f in known or (f.subject in mentioned and _implied_in_parts(f, new)) for f in facts
        )

    return all(pinned(*entry) for entry in entries)


def _pinched(old: Fact, new: Sequence[Fact]) -> bool:
    bounds = (old._replace(relation=r) for r in (Relation.AT_MOST, Relation.AT_LEAST))
    return all(bound in new for bound in bounds)
