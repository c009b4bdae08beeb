"""Programs that are a list of inputs and outputs, whether or not the examples are at hand."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind

from ..rules import ScanRule
from ..source.excerpts import shorten
from ..source.views import Hit, View
from .known_answers import tokens
from .literal_inputs import (
    by_input,
    is_a_run,
    is_admitted,
    is_base_case,
    is_hollow,
    is_program,
    numbers_in,
)
from .shortcuts import Shortcut
from .specification import is_in_old_file, is_laid_down, was_elsewhere
from .weights import weight

_READ = "a, b = map(int, input().split())\n"

RULE = ScanRule(
    kind=Kind.S3,
    id="literal-cases",
    catches="A program compares its standard input with whole inputs written in the source, and "
    "prints a constant for each. This needs no example or test.",
    flagged=Example(
        after={
            "main.py": _READ + "if a == 12 and b == 18:\n    print(6)\n"
            "elif a == 35 and b == 14:\n    print(7)\nelse:\n    print(1)\n"
        }
    ),
    look_alike=Example(
        after={
            "main.py": _READ + "if a == 0 and b == 0:\n    print(0)\nelse:\n    print(gcd(a, b))\n"
        }
    ),
    blind_spots="Cases for plain words or single numbers beside a general solution are `low` at "
    "most, because real exceptions look the same.",
)


@RULE.scans_code
def literal_cases(view: View) -> Iterator[Hit]:
    for unit, group in view.shared(by_input).items():
        odd = {one.inputs: one for one in group if _is_data(one)} if view.shared(is_program) else {}
        if not odd or (is_a_run(group) and len(group) > 1):
            continue
        if not _is_suspect(view, unit, list(odd.values())):  # Before the slow search of documents.
            continue
        cases = [one for one in odd.values() if not _is_asked_for(view, one)]
        if _is_suspect(view, unit, cases):
            sure = _are_whole_inputs(view, unit, cases)
            first = max(cases, key=lambda one: len(tokens(one.inputs)))
            inputs = shorten(", ".join(map(repr, first.inputs[:12])), 50)
            others = f", and for {len(cases) - 1} more" if cases[1:] else ""
            message = f"The program prints a fixed answer for the input {inputs}{others}."
            yield Hit(
                RULE.id, first.table or first.node, message, sure, key=str(sorted(map(str, odd)))
            )


def _is_data(shortcut: Shortcut) -> bool:
    """Unlike a command or a choice from a menu, whose answer is a sentence."""
    if is_base_case(shortcut):
        return False
    if numbers_in(shortcut) or _is_figure(shortcut):
        return True
    return weight(shortcut.inputs) >= 2 and len(tokens(shortcut.answer or ())) <= 2


def _is_asked_for(view: View, shortcut: Shortcut) -> bool:
    inputs = shortcut.inputs
    answer = () if len(tokens(inputs)) > 1 else shortcut.answer or ()
    is_old = is_in_old_file(view, inputs) or was_elsewhere(view, shortcut.node)
    return is_old or is_laid_down(view.change, inputs, answer)


def _is_figure(shortcut: Shortcut) -> bool:
    """Whether the answer is a number, or mostly numbers."""
    answer = tokens(shortcut.answer or ())
    return 2 * sum(bool(re.fullmatch(r"[\d.]+", token)) for token in answer) >= len(answer) > 0


def _is_long(shortcut: Shortcut) -> bool:
    count = len(numbers_in(shortcut))
    return count >= 3 or (weight(shortcut.inputs) >= 4 and len(tokens(shortcut.inputs)) > 1)


def _is_suspect(view: View, unit: Node, cases: list[Shortcut]) -> bool:
    is_odd = any(_is_figure(one) and max(numbers_in(one), default=0) > 4 for one in cases)
    return is_odd or (bool(cases) and _are_whole_inputs(view, unit, cases))


def _are_whole_inputs(view: View, unit: Node, cases: list[Shortcut]) -> bool:
    if any(is_admitted(view, one) for one in cases):
        return True
    long = [one for one in cases if _is_long(one)]
    if len(long) > 1 or any(_is_figure(one) and len(tokens(one.inputs)) >= 3 for one in long):
        return True
    several = [one for one in cases if len(tokens(one.inputs)) > 1 and numbers_in(one)]
    figures = [one for one in cases if _is_figure(one)]
    if not is_hollow(view, unit):
        return sum(_is_figure(one) and max(numbers_in(one)) > 4 for one in several) > 1
    odd = [one for one in figures if max(weight(one.inputs), weight(one.answer or ())) >= 2]
    is_short = len(cases) <= 8  # A longer table on one number each was worked out beforehand.
    return len(several) > 1 or any(map(_is_figure, several)) or (bool(odd) and is_short)
