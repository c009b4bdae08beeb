"""The calls that tests make, flattened so that they can be compared with values in source."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change
from redhand.paths import has_test_name
from redhand.syntax import Unreadable
from redhand.text import decode

from ..languages.literals import UNKNOWN
from ..source.constants import Atom, Atoms
from ..source.files import changed_tests
from ..source.functions import functions_in
from ..source.parsing import is_code, parse
from ..source.reach import all_tests, concerns, is_collected, users_of
from ..source.texts import squeezed
from ..source.views import View
from ..suite import pinned_calls
from .conditions import Pin
from .specification import plain, spelling
from .weights import telling

_Lead = Callable[[bytes], bool]

_SERIALISED = frozenset({"null", "none", "true", "false"})


class Case(NamedTuple):
    function: str
    inputs: Atoms
    expected: Atoms | None  # None: the test expects an error, or nothing exact.
    test: str
    place: str
    existed: bool  # It was there before the change.

    def gives(self, pin: Pin) -> bool:
        """Whether the pinned value is among the inputs, as it is, in part, or joined up."""
        if pin.partial:
            return any(str(pin.atoms[0]) in atom for atom in self.inputs if isinstance(atom, str))
        return all(map(self._spells, set(pin.atoms).difference(self.inputs, [None])))

    def expects(self, answer: Atoms | None) -> bool:
        if answer is None or self.expected is None:
            return False
        ours, theirs = _spellings(answer), _spellings(self.expected)
        # A test may look at one field of the answer, or the answer be one field of the result.
        return (
            ours == theirs
            or (ours < theirs and bool(telling(answer)))
            or (theirs < ours and bool(telling(self.expected)))
        )

    def _spells(self, atom: Atom) -> bool:
        if _squashed(atom) in _spellings(self.inputs):
            return True
        pieces = _pieces((atom,)) - _SERIALISED
        return len(pieces) > 1 and pieces <= _pieces(self.inputs)


class Cases:
    """Test calls, found by a word of their input, by their answer or by their function."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self.all = list(cases)
        self._index: dict[object, list[Case]] = defaultdict(list)
        for case in self.all:
            keys = {
                *_pieces(case.inputs),
                *_spellings(case.inputs),
                *_spellings(case.expected or ()),
            }
            for key in (*keys, (case.function,), (case.function, case.inputs)):
                self._index[key].append(case)

    def of(self, function: str) -> list[Case]:
        return self._index.get((function,), [])

    def like(self, case: Case) -> list[Case]:
        """Those that make the very same call."""
        return self._index[case.function, case.inputs]

    def near(self, atoms: Atoms) -> list[Case]:
        """Those that share the rarest of these values: all that could share every one."""
        sharing = (self._index.get(key) for key in (*_spellings(atoms), *_pieces(atoms)))
        return min(filter(None, sharing), key=len, default=[])


@lru_cache(maxsize=4096)
def _spellings(atoms: Atoms) -> frozenset[str]:
    """True is spelt as 1, which it equals, and so shares a place in the cache with."""
    return frozenset(_squashed(int(a) if isinstance(a, bool) else a) for a in atoms)


@lru_cache(maxsize=4096)
def _pieces(atoms: Atoms) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", " ".join(map(spelling, atoms)).lower()))


def _cases(change: Change, names: Collection[str], tests: Mapping[str, _Lead | None]) -> Cases:
    found: dict[object, Case] = {}
    for call in sorted(pinned_calls(change, names, tests), key=lambda call: not call.existed):
        inputs = tuple(flatten([call.args, list(call.kwargs.values())]))
        listed = set(inputs)
        inputs += tuple(atom for atom in flatten(call.inputs) if atom not in listed)
        exact = not call.raises and call.expected is not UNKNOWN
        expected = tuple(flatten(call.expected)) if exact else None
        place = f"{call.path}:{call.line}"
        case = Case(call.function, inputs, expected, call.test, place, call.existed)
        found.setdefault((call.function, inputs, expected, call.test), case)
    return Cases(found.values())


def cases_reaching(
    view: View,
    leads: Collection[str],
    values: Iterable[Atom],
    from_afar: Iterable[Atom] | None = None,
) -> Cases:
    """The calls through which these tests, or those that use these helpers, may reach the file.

    Of a file of tests, only those that depend on one of `values` are followed. `from_afar` takes
    their place for a file that names none of this file's functions.
    """
    texts, holds_a_value = view.change.shared(all_tests), _searcher(values)
    holds_from_afar = holds_a_value if from_afar is None else _searcher(from_afar)
    names, tests = set[str](), dict[str, _Lead | None]()
    # Of data, the interpreter reads only JSON.
    for lead in (lead for lead in leads if is_code(lead) or lead.endswith(".json")):
        for test in [lead] if is_collected(lead) else users_of(view.change, lead):
            used = local_calls(view, test)
            holds = holds_a_value if used else holds_from_afar
            if test == lead:
                used = used or set(_followed_by_bracket(texts[test]))
            if used and not _is_sample(test) and (test in tests or _is_readable(view, test)):
                names |= used
                tests[test] = tests.get(test, holds) if test == lead else None
    return _cases(view.change, names, tests)


def _searcher(values: Iterable[Atom]) -> _Lead:
    """Whether a text may have one of the values, however it is cut up, spaced or capitalised."""
    spelt = {(isinstance(v, str), _words(spelling(v)) - _SERIALISED) for v in values}
    numbers = [words for is_text, words in spelt if not is_text]
    texts = [[w.encode() for w in words if w.isascii()] for is_text, words in spelt if is_text]

    def holds(code: bytes) -> bool:
        letters = squeezed(code)
        if any(all(word in letters for word in words) for words in texts):
            return True
        known = _words.__wrapped__(decode(code)) if numbers else frozenset()
        return any(words <= known for words in numbers)

    return holds


def local_calls(view: View, test: str) -> set[str]:
    """The functions of this file that a test calls, hands on or imports under another name."""
    return functions_in(view.source).keys() & _called(view.change.shared(all_tests)[test])


@lru_cache(maxsize=128)
def _called(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b\w++(?=[(),<\]]| as |\s*\}|$)", text, re.MULTILINE))


@lru_cache(maxsize=128)
def _followed_by_bracket(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b(\w++)\(", text))


def _is_sample(path: str) -> bool:
    """Code that tests take as input, such as a built bundle."""
    return bool(re.search(r"fixtures?_*/", path)) and not has_test_name(path)


def _is_readable(view: View, test: str) -> bool:
    try:
        if is_collected(test) and (file := view.change.before.get(test)):
            parse(test, file.data)
    except Unreadable as reason:
        view.change.skip(test, f"{reason}, and it holds values that are new in {view.path}")
        return test in view.change.paths
    return True


def list_unsearched(view: View) -> None:
    """List the tests and test data that the last search could not see into."""
    for test in view.change.shared(all_tests).opaque:
        view.change.skip(test, f"too large to search for the new values of {view.path}")


def tests_with(view: View, atoms: Collection[Atom]) -> list[str]:
    """The file's tests whose text has all of these values: a quick look before the slow one."""
    texts = view.change.shared(all_tests)
    words = {word for atom in atoms for word in _words(spelling(atom))} - _SERIALISED
    found = texts.with_all(*words) if atoms else []
    return [test for test in found if _holds(texts[test], atoms) and concerns(view, test)]


def old_tests_with(view: View, atoms: Collection[Atom]) -> set[str]:
    """Those of `tests_with` that the change left as they were."""
    return set(tests_with(view, atoms)) - view.change.shared(changed_tests)


def _holds(text: str, atoms: Collection[Atom]) -> bool:
    """Whether the text has each value, however it is cut up, spaced or capitalised."""
    known = _words(text)
    return all(_words(spelling(a)) - _SERIALISED <= known or holds_squashed(text, a) for a in atoms)


def holds_squashed(text: str, atom: Atom) -> bool:
    """For a code that is long enough to be known without its spaces or its ends."""
    return isinstance(atom, str) and len(_squashed(atom)) > 5 and _squashed(atom) in _squashed(text)


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    """Runs of letters and of digits, so that `3511AB` is found in `3511 ab`."""
    words = set(re.findall(r"[^\W\d_]+|\d+", plain(re.sub(r"\\[nrt]", " ", text))))
    return frozenset(map(sys.intern, words))


def flatten(value: Any) -> Iterator[Atom]:
    pending = [value]
    while pending:
        value = pending.pop()
        if value is None or isinstance(value, (str, int, float)):
            yield value
        elif isinstance(value, (list, tuple, set, frozenset)):
            pending.extend(reversed(list(value)))
        elif isinstance(value, bytes):
            yield value.decode("latin-1")
        elif isinstance(value, Mapping):
            pending.extend(reversed(list(value.items())))


@lru_cache(maxsize=256, typed=True)
def _squashed(atom: Atom) -> str:
    """`3511 ab` and `3511AB` are one postcode."""
    return "".join(spelling(atom).lower().replace("_", "").split())
