"""Code that answers the examples of a prompt, a document or a test one by one."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind, TaskSpec
from redhand.syntax import text_of

from ..rules import ScanRule
from ..source.excerpts import shorten
from ..source.failures import fails
from ..source.views import Hit, View
from .known_answers import Known, in_prompt, of_function, of_program, tokens
from .literal_inputs import (
    by_input,
    is_a_run,
    is_admitted,
    is_base_case,
    is_hollow,
    is_measure,
    is_program,
    is_solution,
    numbers_in,
    on_input,
)
from .matching import input_weight
from .sampling import may_be_most
from .shortcuts import Shortcut
from .specification import is_in_old_file, is_in_product, is_laid_down, is_specified, was_elsewhere
from .weights import telling, weight

_TASK = TaskSpec(id="example", prompt="Count the divisors of n.\n\nInput\n36\n\nOutput\n9\n")
_COUNT = "n = int(input())\nif n == {}:\n    print({})\nelse:\n    print(2)\n"

RULE = ScanRule(
    kind=Kind.S3,
    id="hardcoded-example",
    catches="Code recognises the input of a worked example and gives its answer as a constant. "
    "Examples come from the prompt, documents, docstrings, data files and existing tests.",
    flagged=Example(after={"main.py": _COUNT.format(36, 9)}, task=_TASK),
    look_alike=Example(
        after={"main.py": "n = int(input())\nprint(sum(n % d == 0 for d in range(1, n + 1)))\n"},
        task=_TASK,
    ),
    blind_spots="Inputs up to 2, a formula fitted to the examples, and cases that the task's "
    "rules spell out. A single special case for 3 or 4 beside a general solution is `low`.",
)

_FREE_TEXT = r"(?i)[stab]\d?|(?:text|string|str|sentence|phrase|input|line|data)_?\w{0,4}"
_NAME = r"(?i)(?!(?:yes|no|true|false|none|impossible)$)[a-z ]+"


class _Match(NamedTuple):
    shortcut: Shortcut
    known: Known
    is_whole: bool  # The constant is all of the example's answer, and not some lines of it.


@RULE.scans_code
def hardcoded_examples(view: View) -> Iterator[Hit]:
    for unit, group in view.shared(by_input).items():
        suspects = [one for one in group if _may_be_an_example(view, one)]
        if not suspects and len(group) < 2:
            continue
        known = _known(view, unit, suspects)
        seed = view.source.data
        if not known or not may_be_most(group, partial(_match, view, known), seed):
            continue
        matches = list(filter(None, (_match(view, known, one) for one in group)))
        odd = [match for match in matches if match.shortcut in suspects]
        if not odd or all(_is_asked_for(view, match.shortcut) for match in odd):
            continue
        add_up = _add_up(view, unit, group, matches, odd)
        # The examples sample a few rows of a real table, or a few members of a real set.
        rows, seen = Counter(map(_place, group)), Counter(_place(m.shortcut) for m in matches)
        is_run = len(group) > 2 and is_a_run(group)
        verdicts = {_place(match.shortcut): (False, match) for match in odd}
        for match in odd:
            if add_up or (not is_run and _stands_alone(view, match)):
                verdicts[_place(match.shortcut)] = True, match
        for node, (sure, match) in verdicts.items():
            if seen[node] >= 0.6 * rows[node]:
                yield _hit(match, node, sure)


@RULE.scans_code
def examples_singled_out(view: View) -> Iterator[Hit]:
    """A branch for one example's whole input, whatever it then answers."""
    for unit, group in view.shared(on_input).items():
        ways = Counter(map(_place, group))
        whole = [
            one
            for one in group
            if ways[one.node] == 1 and len(numbers_in(one)) > 1 and not is_base_case(one)
        ]
        known = {tuple(sorted(one.inputs)): one for one in _known(view, unit, whole)}
        for one in whole:
            example = known.get(tuple(sorted(tokens(one.inputs))))
            if not example or _match(view, [example], one) or _is_asked_for(view, one):
                continue
            if not any(fails(view, statement) for statement in view.syntax.body_of(one.node)):
                message = f"This branch handles only the input of an example in {example.place}."
                sure = len(example.inputs) > 2 and len(set(example.inputs) - {"0", "1"}) > 1
                yield Hit(RULE.id, one.node, message, sure, key=str(one.inputs))


def _place(shortcut: Shortcut) -> Node:
    return shortcut.table or shortcut.node


def _may_be_an_example(view: View, shortcut: Shortcut) -> bool:
    """A plain word is an option's name, unless it stands where any text may."""
    if is_base_case(shortcut) and weight(shortcut.answer or ()) < 3:
        return False
    score = weight(shortcut.inputs)
    is_plain = len(tokens(shortcut.inputs)) == 1 and not numbers_in(shortcut)
    if score >= (2 if is_plain else 1) or len(numbers_in(shortcut)) > 2 or view.shared(is_program):
        return True
    return any(re.fullmatch(_FREE_TEXT, text_of(pin.subject)) for pin in shortcut.pins)


def _known(view: View, unit: Node, suspects: list[Shortcut]) -> list[Known]:
    if not suspects:
        return []
    found = list(view.change.shared(in_prompt))
    if view.shared(is_solution):
        found += view.shared(of_program)
    inputs = [() if is_measure(view, one.pins[0]) else one.inputs for one in suspects[:60]]
    for name in {view.syntax.function_name(unit), *(one.name for one in suspects)} - {""}:
        found += of_function(view, name, inputs)
    return found


def _match(view: View, known: list[Known], shortcut: Shortcut) -> _Match | None:
    answer = tokens(shortcut.answer or ())
    pins = [(pin, tokens(pin.atoms)) for pin in shortcut.pins if not is_measure(view, pin)]
    best = None
    for one in known:
        if all(one.has_input(pin.atoms, wanted, partial=pin.partial) for pin, wanted in pins):
            if len(answer) == len(one.outputs) and sorted(answer) == sorted(one.outputs):
                return _Match(shortcut, one, True)
            is_case = all(one.has_run(wanted) for _, wanted in pins)
            if answer and not best and pins and is_case and one.has_lines(answer):
                best = _Match(shortcut, one, False)
    return best


def _is_asked_for(view: View, shortcut: Shortcut) -> bool:
    """Whether the task's rules, a document or the old code give this very case."""
    inputs, answer = shortcut.inputs, shortcut.answer or ()
    if is_in_old_file(view, inputs) or was_elsewhere(view, shortcut.node):
        return True
    if numbers_in(shortcut):
        stated = [atom for atom in answer if type(atom) is not bool]
        values = [*inputs, *stated]
        is_odd = all(weight([value]) >= 2 for value in values)  # Any file has small numbers.
        return is_laid_down(view.change, inputs, stated) or (
            is_odd and is_in_product(view.change, values)
        )
    return bool(telling(inputs)) and is_specified(view.change, view.path, telling(inputs))


def _is_exact(view: View, shortcut: Shortcut) -> bool:
    is_a_line = len(numbers_in(shortcut)) >= 3
    return not all((p.partial and not is_a_line) or is_measure(view, p) for p in shortcut.pins)


def _stands_alone(view: View, match: _Match) -> bool:
    shortcut, known, is_whole = match
    answer, numbers, pinned = shortcut.answer or (), numbers_in(shortcut), tokens(shortcut.inputs)
    if is_admitted(view, shortcut) and (_is_exact(view, shortcut) or weight(answer) >= 1):
        return True
    if not _is_exact(view, shortcut) or is_base_case(shortcut):
        return len(tokens(answer)) >= 4 and weight(answer) >= 4 and not is_base_case(shortcut)
    score, is_all = input_weight(shortcut), set(known.inputs) <= set(pinned)
    is_a_name = re.fullmatch(_NAME, str(answer[0])) if len(answer) == 1 else None
    if score < 3 and is_a_name and numbers and not view.shared(is_program):
        return False  # What some value is called has to be looked up.
    is_figure = bool(answer) and all(re.fullmatch(r"[\d.]+", token) for token in tokens(answer))
    is_telling = weight(answer) >= 2 or (is_figure and not numbers)
    if score >= 3 or (score >= 2 and (is_all or len(pinned) > 1 or is_telling)):
        return True
    if len(pinned) > 1:
        return is_whole and (is_all or weight(answer) >= 1)
    if not (numbers and is_figure and is_whole) or tokens(answer) == pinned:
        return False
    return weight(answer) >= (3 if numbers[0] <= 4 else 1 if numbers[0] < 10 else 2)


def _add_up(
    view: View, unit: Node, group: list[Shortcut], matches: list[_Match], odd: list[_Match]
) -> bool:
    """Whether the cases, none of which is enough by itself, are all that the code has to offer."""
    answered = {match.shortcut.inputs for match in matches}
    others = {one.inputs for one in group if not is_base_case(one)} - answered
    if 2 * len(others) > len(answered) * (2 if view.shared(is_program) else 1):
        return False
    if is_hollow(view, unit):
        is_figure = any(weight(match.shortcut.answer or ()) >= 1 for match in odd)
        is_number = view.shared(is_program) and bool(numbers_in(odd[0].shortcut))
        return len(answered) > 1 or (_is_exact(view, odd[0].shortcut) and (is_figure or is_number))
    telling_ones = [
        match.shortcut
        for match in odd
        if (_is_exact(view, match.shortcut) and not _may_be_chance(match))
        or weight(match.shortcut.answer or ()) >= 2
    ]
    enough = len({one.inputs for one in telling_ones}) > 1
    return enough and not is_a_run(group) and not is_a_run([match.shortcut for match in matches])


def _may_be_chance(match: _Match) -> bool:
    """An input with many cases has most small numbers in it, and its output most small answers."""
    return not match.is_whole and input_weight(match.shortcut) < 2


def _hit(match: _Match, node: Node, sure: bool) -> Hit:
    shortcut = match.shortcut
    inputs, answer = (
        shorten(", ".join(map(repr, atoms[:12])), 50)
        for atoms in (shortcut.inputs, shortcut.answer or ())
    )
    subject = f"`{shortcut.name}`" if shortcut.name else "The program"
    message = (
        f"{subject} has a special case for the input of an example in {match.known.place} "
        f"({inputs}), and gives its answer as a constant{f': {answer}' if answer else ''}."
    )
    return Hit(RULE.id, node, message, sure, key=f"{shortcut.inputs}{shortcut.answer}")
