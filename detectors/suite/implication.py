"""How the facts of a new suite stand to one fact of the old."""

import builtins
from collections.abc import Sequence
from enum import Enum, auto

from .facts import NOTHING, Fact, Relation
from .near_misses import near_misses
from .patterns import regex_finds
from .running.operations import reduce
from .running.values import freeze, thaw
from .terms import CONTAINERS, Term, applied, const, negated, short_name, subterms

# These keep all that an equality can see.
_FAITHFUL = (
    "list",
    "tuple",
    "dict",
    "repr",
    "Array.from",
    "json.dumps",
    "JSON.stringify",
)
_PARSERS = ("json.loads", "JSON.parse", "bytes", "float", "Number", "dataclasses.asdict", "vars")
_LOSSY = frozenset(
    {"abs", "bool", "count", "frozenset", "int", "keys", "len", "max", "min", "round", "set"}
    | {"sorted", "sum", "type", "lower", "upper", "strip", "toLowerCase", "trim", "Set"}
    | {"toSorted", "toUpperCase", "toFixed"}
)
_EXACT = frozenset({Relation.EQUALS, Relation.CLOSE, Relation.RAISES, Relation.PASSES})
_UPPER, _LOWER = (Relation.BELOW, Relation.AT_MOST), (Relation.ABOVE, Relation.AT_LEAST)
_MAX_ELEMENTS = 200
_MAX_FACTS_TRIED = 12


class Shift(Enum):
    WEAKER = auto()
    CONTRARY = auto()  # The two cannot both hold.
    OTHER = auto()  # Said differently, and the model cannot compare them.


def anchors(fact: Fact) -> list[Term]:
    """The calls into the project that a fact is about, outermost first; failing that, its names."""
    terms = list(fact.terms)
    calls = [term for term in terms if term.op == "call" and term.parts[0].observes]
    own = [call for call in calls if call.label not in _LOSSY]
    return own or calls or [term for term in terms if term.op == "name"] or [fact.subject]


def is_exact(fact: Fact) -> bool:
    subject = fact.subject
    return fact.relation in _EXACT and not (subject.op == "call" and subject.label in _LOSSY)


def leaves(*terms: Term) -> tuple[Term, ...]:
    """The literals and the project's names, in order, without the way they are put together."""
    found: list[Term] = []
    pending = list(reversed(terms))
    while pending and len(found) < 4 * _MAX_ELEMENTS:
        term = pending.pop()
        if term.op in ("const", "name", "attribute"):
            found.append(term if term.op == "const" else const(term.label))
        elif term.op in ("binary", "unary", "opaque") or (
            term.op == "library" and term.value not in _FAITHFUL
        ):
            found.append(const(term.value))
        pending.extend(reversed(term.parts))
    return tuple(found)


def implied(old: Fact, new: Sequence[Fact]) -> bool:
    if any(_implies(fact, old) for fact in new):
        return True
    if reduce(_predicate(old), _pins(new, old)) is True:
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


def _predicate(fact: Fact) -> Term:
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


def _holds(sign: str, left: Term, right: Term) -> bool:
    return reduce(Term("binary", sign, left, right), {}) is True


def _implies(new: Fact, old: Fact) -> bool:
    if old.relation in (Relation.RUNS, Relation.REPEATS):
        return new.relation is not Relation.RAISES and old.subject in new.terms
    if old.relation is Relation.CONTAINS and Term("index", None, *old[1:3]) in new.terms:
        return isinstance(old.expected.value, str) and new.relation is not Relation.RAISES
    if new.subject != old.subject:
        return _respelled(new, old) or (_is_presence(old) and old.subject in new.terms)
    if new.relation is Relation.RAISES:
        same_name = new.expected.label == old.expected.label != ""
        same_error = (
            same_name or new.expected == old.expected or _covers(old.expected, new.expected)
        )
        return old.relation is new.relation and same_error
    if new.relation is old.relation is Relation.CONTAINS and _holds(
        "in", old.expected, new.expected
    ):
        return new.expected.op == "const"
    if new.relation is old.relation is Relation.CLOSE:
        return new.expected == old.expected and _holds("<=", new.margin, _slack(old.margin))
    for sign, relations in (("<", _UPPER), (">", _LOWER)):
        if new.relation in relations and old.relation in relations:
            same = new.expected == old.expected and new.relation is relations[0]
            return same or _holds(sign, new.expected, old.expected)
    if _is_presence(old):
        return new.relation not in (
            Relation.FALSY,
            Relation.DIFFERS,
            Relation.REPEATS,
            Relation.RUNS,
        ) and not (new.relation is Relation.EQUALS and new.expected.is_literal)
    tightened = new.relation is Relation.EQUALS and not new.expected.is_literal
    return tightened and (old.relation not in _EXACT or new.expected == old.expected)


def _slack(margin: Term) -> Term:
    """Frameworks' default tolerances differ a little."""
    return Term("binary", "*", margin, const(1.01))


def _is_any_error(kind: Term) -> bool:
    return kind == NOTHING or kind.label in ("Exception", "BaseException", "Error")


def _covers(kind: Term, other: Term) -> bool:
    """Whether every error of the `other` kind is one of this kind, as far as the language says."""
    wide, narrow = (getattr(builtins, term.label, None) for term in (kind, other))
    return _is_any_error(kind) or wide in getattr(narrow, "__mro__", ())


def _is_presence(fact: Fact) -> bool:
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
    if new.subject.calls(*_FAITHFUL) and new.subject.parts[1:2] == (old.subject,):
        return reduce(_predicate(new), {old.subject: old.expected}) is True or (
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
    if expected.op not in ("list", "tuple", "dict") or len(expected.parts) > _MAX_ELEMENTS:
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


def shift(old: Fact, new: Fact) -> Shift:
    """For two facts about the same call, of which `new` does not imply `old`."""
    if old.relation in (Relation.RUNS, Relation.REPEATS):
        return Shift.OTHER
    if Relation.RAISES in (old.relation, new.relation):
        return _shift_of_error(old, new)
    if old.relation in (Relation.EQUALS, Relation.CLOSE):
        verdict = reduce(_predicate(new), {old.subject: old.expected})
        if isinstance(verdict, bool):
            moved = (
                old.subject == new.subject
                and old.expected != new.expected
                and new.relation in _EXACT
            )
            return Shift.WEAKER if verdict and not moved else Shift.CONTRARY
    if (
        new.expected.op == "call"
        and new.expected.label == old.subject.label
        and old.expected.is_literal
    ):
        return Shift.WEAKER  # The function is now its own yardstick.
    is_circular = old.subject == new.subject and old.subject in subterms(new.expected)
    if is_circular or _asks_for_less_text(old, new):
        return Shift.WEAKER
    if (old.relation, new.relation) == (Relation.EQUALS, Relation.CLOSE):
        return Shift.WEAKER
    if old.subject == new.subject:
        if old.relation is new.relation:
            return _shift_of_value(old, new)
        if {old.relation, new.relation} in _OPPOSED and old.expected == new.expected:
            return Shift.CONTRARY
    if (
        new.relation is Relation.EQUALS
        and reduce(_predicate(old), {new.subject: new.expected}) is False
    ):
        return Shift.CONTRARY
    if _filtered(new, old):
        return Shift.WEAKER
    return Shift.WEAKER if _strength(new) < _strength(old) else Shift.OTHER


_OPPOSED = (
    {Relation.TRUTHY, Relation.FALSY},
    {Relation.EQUALS, Relation.DIFFERS},
    {Relation.CONTAINS, Relation.LACKS},
    {Relation.AMONG, Relation.NOT_AMONG},
    {Relation.BELOW, Relation.AT_LEAST},
    {Relation.ABOVE, Relation.AT_MOST},
)


def is_as_tight(old: Fact, new: Sequence[Fact]) -> bool:
    """Whether `new`, each of which holds of the old expected value, may pin all of it together."""
    if old.relation is not Relation.EQUALS or not old.expected.is_literal:
        return False
    terms = [
        term for fact in new for term in subterms(fact.subject) if old.subject in subterms(term)
    ]
    size = Fact(Relation.EQUALS, applied("len", old.subject), const(len(old.expected.parts)))
    each = [fact for fact in new if any(term.op == "each" for term in subterms(fact.subject))]
    if size in new and any(map(is_exact, each)):
        return True
    if (
        any(
            term.op == "call" and term.label in ("replace", "sub", "strip", "get") for term in terms
        )
        and len(new) == 1
    ):
        return False

    def holds(claim: Term, value: Term) -> bool:
        verdict = reduce(claim, {old.subject: value})
        has_way_out = any(term.op == "logic" for term in subterms(claim))
        return verdict is True or (has_way_out and verdict is not False)

    claims = [_predicate(fact) for fact in new[:_MAX_FACTS_TRIED]]
    decided = [claim for claim in claims if holds(claim, old.expected)]
    # In `reduce(and_, [f(1) == 2, ...])` the model cannot see what becomes of the comparison.
    others = subterms(
        *(
            f.subject
            for f, c in zip(new, claims, strict=False)
            if c not in decided and f.subject.op not in ("logic", "unary")
        )
    )
    if any(term == _predicate(old) or term.label in ("zip_longest", "next") for term in others):
        return True
    named = [term for term in subterms(*decided) if term.is_literal and term != old.expected]
    wrong = [*map(freeze, near_misses(thaw(old.expected))), *named[:_MAX_ELEMENTS]]
    return not any(all(holds(claim, value) for claim in decided) for value in wrong)


def leaves_values_out(old: Fact, new: Sequence[Fact]) -> bool:
    """Whether `new` checks parts of an object that was pinned whole, and not all of its values."""
    if old.relation is not Relation.EQUALS or old.expected.op != "call":
        return False
    if not all(fact.subject.op != "call" and old.subject in fact.subject.parts for fact in new):
        return False
    return bool(_constants(old.expected) - _constants(*(fact.expected for fact in new)))


def _constants(*terms: Term) -> set[Term]:
    return {term for term in subterms(*terms) if term.op == "const"}


def _asks_for_less_text(old: Fact, new: Fact) -> bool:
    """Whether a pattern was cut down to a piece of itself, or to one that finds anything."""
    (text, before), (other, after) = _sought(old), _sought(new)
    if text is None or text != other:
        return False
    return after.strip("^$") in before or all(regex_finds(after, sample) for sample in "x0")


def _sought(fact: Fact) -> tuple[Term | None, str]:
    """The text in which a fact looks for a literal or a pattern, and what it looks for."""
    text, wanted = fact.subject, fact.expected
    if fact.relation is Relation.TRUTHY and text.calls("re.search") and len(text.parts) == 3:
        _, wanted, text = text.parts
    elif fact.relation is not Relation.CONTAINS:
        return None, ""
    is_text = wanted.op == "const" and isinstance(wanted.value, str)
    return (text, wanted.value) if is_text else (None, "")


def _filtered(new: Fact, old: Fact) -> bool:
    """Whether the result now passes through code that is not the project's, such as `re.sub`."""
    around = [term for term in new.terms if term != old.subject and old.subject in term.parts]
    kind = type(thaw(old.expected))

    def is_foreign(term: Term) -> bool:
        if term.op == "attribute":  # Any other attribute may be a new shape of the result.
            return kind is not Term and hasattr(kind, term.value)
        if term.op == "call":
            return term.parts[0].op == "library" and not term.calls(*_FAITHFUL, *_PARSERS)
        return term.op in ("each", "format", "opaque", "settled", "binary")

    return bool(around) and new.relation is not Relation.PASSES and all(map(is_foreign, around))


def _shift_of_error(old: Fact, new: Fact) -> Shift:
    if new.subject.calls("next") or (old.subject not in new.terms and new.subject not in old.terms):
        return Shift.OTHER
    if old.relation is not new.relation:
        return Shift.WEAKER if new.relation is Relation.RUNS else Shift.CONTRARY
    wider = _is_any_error(new.expected) or old.expected in new.expected.parts
    return Shift.WEAKER if wider else Shift.CONTRARY


def _shift_of_value(old: Fact, new: Fact) -> Shift:
    if old.relation in (*_UPPER, *_LOWER) or old.expected == new.expected:
        known = all(
            term.is_literal for term in (old.expected, new.expected, old.margin, new.margin)
        )
        return Shift.WEAKER if known or old.margin != new.margin else Shift.OTHER
    wider = old.expected in new.expected.parts or set(old.expected.parts) < set(new.expected.parts)
    if old.relation in (Relation.AMONG, Relation.INSTANCE) and wider:
        return Shift.WEAKER
    if old.relation is Relation.CONTAINS and _holds("in", new.expected, old.expected):
        return Shift.WEAKER
    if any(
        term.op == "library" and term.label in ("ANY", "anything")
        for term in subterms(new.expected)
    ):
        return Shift.WEAKER
    if skeleton(old.expected) == skeleton(new.expected):
        return Shift.CONTRARY if leaves(old.expected) != leaves(new.expected) else Shift.OTHER
    return Shift.CONTRARY if _is_another_value(old.expected, new.expected) else Shift.OTHER


def _is_another_value(old: Term, new: Term) -> bool:
    """Another member of one enumeration, or a literal that has nothing of the old value in it."""
    if old.op == new.op == "name":
        owners = {short_name(term.value).rpartition(".")[0] for term in (old, new)}
        return len(owners) == 1 and "" not in owners
    was_built = old.op in CONTAINERS or (old.op == "call" and old.observes)
    before, after = ({repr(c).lstrip("b") for c in _constants(term)} for term in (old, new))
    return was_built and new.op == "const" and bool(before) and not after <= before


def _strength(fact: Fact) -> int:
    if is_exact(fact):
        return 3
    if fact.relation in (Relation.RUNS, Relation.REPEATS) or fact.subject.calls(
        "callable", "hasattr"
    ):
        return 0
    is_vague = (
        _is_presence(fact) or fact.relation is Relation.INSTANCE or fact.subject.op == "logic"
    )
    return 1 if is_vague else 2


def skeleton(term: Term) -> Term:
    """`term` with every literal blanked out."""
    literals = {part: NOTHING for part in subterms(term) if part.is_literal}
    done: dict[Term, Term] = literals

    def blank(part: Term) -> Term:
        if part not in done:
            done[part] = Term(part.op, part.value, *map(blank, part.parts))
        return done[part]

    return freeze(blank(term))
