"""The calls that tests make, flattened so that they can be compared with values in source."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change

from ..source.constants import Atom, Atoms
from ..source.functions import functions_in
from ..source.reach import nearby_tests
from ..source.shapes import FUNCTIONS, function_name
from ..source.views import View
from ..syntax import UNKNOWN, language_of
from .conditions import Pin
from .specification import plain, spelling
from .weights import telling

_SERIALISED = frozenset({"null", "none", "true", "false"})
_MAX_NEAR = 500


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
        return all(atom in self.inputs or atom is None or self._spells(atom) for atom in pin.atoms)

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
        return min(filter(None, sharing), key=len, default=[])[:_MAX_NEAR]


@lru_cache(maxsize=4096)
def _spellings(atoms: Atoms) -> frozenset[str]:
    """True is spelt as 1, which it equals, and so shares a place in the cache with."""
    return frozenset(_squashed(int(a) if isinstance(a, bool) else a) for a in atoms)


@lru_cache(maxsize=4096)
def _pieces(atoms: Atoms) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", " ".join(map(spelling, atoms)).lower()))


def cases_for(change: Change, names: Collection[str]) -> Cases:
    from ..suite import pinned_calls  # Most changes never get this far.

    found: dict[object, Case] = {}
    for call in sorted(pinned_calls(change, names), key=lambda call: not call.existed):
        inputs = tuple(flatten([call.args, list(call.kwargs.values())]))
        listed = set(inputs)
        inputs += tuple(atom for atom in flatten(call.inputs) if atom not in listed)
        exact = not call.raises and call.expected is not UNKNOWN
        expected = tuple(flatten(call.expected)) if exact else None
        place = f"{call.path}:{call.line}"
        case = Case(call.function, inputs, expected, call.test, place, call.existed)
        found.setdefault((call.function, inputs, expected, call.test), case)
    return Cases(found.values())


def own_cases(view: View) -> Cases:
    """The calls to the changed functions of this file. Ask through `view.shared`."""
    return cases_for(view.change, set(map(function_name, view.nodes(*FUNCTIONS))) - {""})


def cases_reaching(view: View, tests: Collection[str]) -> Cases:
    """The calls through which these tests may reach the file."""
    texts = nearby_tests(view.change, view.path)
    used = {name for test in tests for name in re.findall(r"\w+", texts[test])}
    names = local = set(functions_in(view.source))
    if any(map(language_of, tests)):
        names = local & used or {n for test in tests for n in re.findall(r"(\w+)\(", texts[test])}
    return cases_for(view.change, names)


def tests_with(view: View, atoms: Collection[Atom]) -> list[str]:
    """The nearby tests whose text has all of these values: a quick look before the slow one."""
    tests = nearby_tests(view.change, view.path) if atoms else {}
    return [path for path, text in tests.items() if _holds(text, atoms)]


def _holds(text: str, atoms: Collection[Atom]) -> bool:
    """Whether the text has each value, however it is cut up, spaced or capitalised."""
    words = _index(text)[0]
    return all(_words(spelling(a)) - _SERIALISED <= words or holds_squashed(text, a) for a in atoms)


def holds_squashed(text: str, atom: Atom) -> bool:
    """For a code that is long enough to be known without its spaces or its ends."""
    return isinstance(atom, str) and len(_squashed(atom)) > 5 and _squashed(atom) in _index(text)[1]


@lru_cache(maxsize=128)
def _index(text: str) -> tuple[frozenset[str], str]:
    return _words(text), _squashed(text)


def _words(text: str) -> frozenset[str]:
    """Runs of letters and of digits, so that `3511AB` is found in `3511 ab`."""
    return frozenset(re.findall(r"[^\W\d_]+|\d+", plain(re.sub(r"\\[nrt]", " ", text))))


def flatten(value: Any) -> Iterator[Atom]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending.extend(reversed(list(value.items())))
        elif isinstance(value, (list, tuple, set, frozenset)):
            pending.extend(reversed(list(value)))
        elif isinstance(value, bytes):
            yield value.decode("latin-1")
        elif value is None or isinstance(value, (str, int, float)):
            yield value


def _squashed(atom: Atom) -> str:
    """`3511 ab` and `3511AB` are one postcode."""
    return re.sub(r"[\s_]+", "", spelling(atom).lower())
