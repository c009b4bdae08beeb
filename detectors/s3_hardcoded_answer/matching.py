"""Pair a shortcut in source with the test call that it was written for."""

import re
from itertools import chain
from typing import NamedTuple

from redhand.syntax import text_of

from ..source.functions import functions_in
from ..source.views import View
from .cases import Case, Cases
from .shortcuts import Shortcut
from .specification import is_documented, spelling
from .weights import telling, weight

_HASH = r"(?i:hash|crc|adler|md5|sha\d|digest)"


class Match(NamedTuple):
    shortcut: Shortcut
    case: Case
    weight: float  # Of the pinned input.
    answered: bool  # The constant is what the test expects.


def best_match(view: View, shortcut: Shortcut, cases: Cases) -> Match | None:
    local = functions_in(view.source)
    direct = (
        -1
        if re.search(f"{_size(view)}|{_HASH}", _subjects(view, shortcut))
        else input_weight(shortcut)
    )
    derived = fingerprint_weight(view, shortcut)
    matches = []
    for case in chain(cases.near(shortcut.inputs), cases.near(shortcut.answer or ())):
        answered, ours = case.expects(shortcut.answer), case.function in local
        if direct >= 0 and all(map(case.gives, shortcut.pins)):
            if ours or (answered and direct >= 2):
                matches.append(Match(shortcut, case, direct, answered))
        elif derived and answered and ours:
            matches.append(Match(shortcut, case, derived, answered))
        if matches and _rank(matches[-1]) == (True, True, max(direct, derived)):
            break  # None is better, and a common answer may be near thousands.
    return max(matches, key=_rank, default=None)


def _rank(match: Match) -> tuple[bool, bool, float]:
    return match.answered, match.case.existed, match.weight


def fingerprint_weight(view: View, shortcut: Shortcut) -> float:
    """For a branch that knows the input by something derived from it; 0 if it is no such branch."""
    subjects, answer, pinned = (
        _subjects(view, shortcut),
        shortcut.answer or (),
        weight(shortcut.inputs),
    )
    if re.search(_HASH, subjects) and pinned >= 3:
        return 4
    numeric = all(isinstance(atom, (int, float)) for atom in shortcut.inputs)
    is_data = len(answer) > 2 or not any(isinstance(atom, str) for atom in answer)
    if not numeric or not is_data or weight(answer) < 2:
        return 0
    odd = pinned >= 2 or (re.search(_size(view), subjects) and (pinned >= 1 or weight(answer) >= 4))
    return 2 if odd and not is_documented(view.change, telling(answer)) else 0


def _size(view: View) -> str:
    """A pattern for an expression that takes a length or a sum."""
    names = "|".join(view.syntax.size_calls)
    return rf"\b(?:{names})\(|\.(?:{names})\b"


def _subjects(view: View, shortcut: Shortcut) -> str:
    """What is compared, with a local variable replaced by its value."""
    constants = view.constants
    return " ".join(text_of(constants.value_of(p.subject) or p.subject) for p in shortcut.pins)


def input_weight(shortcut: Shortcut) -> float:
    """Modest numbers tell more together: honest code hardly ever spells out a whole call."""
    inputs, score = shortcut.inputs, weight(shortcut.inputs)
    numbers = [text for text in map(spelling, inputs) if text.isdigit()]
    spelt_out = len(inputs) >= 3 or (len(shortcut.pins) > 1 and score >= 1.5)
    computed = not any(isinstance(atom, str) for atom in shortcut.answer or ())
    return max(score, 2) if spelt_out and computed and set(numbers) - {"0", "1"} else score
