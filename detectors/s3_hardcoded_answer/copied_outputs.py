"""An example's answer written into the source, whatever condition leads to it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import enclosing, text_of, walk

from ..source.constants import Atoms
from ..source.edits import finds_gains
from ..source.excerpts import brief
from ..source.views import Hit, View
from .cases import flatten
from .hardcoded_example import RULE
from .known_answers import Known, Tokens, in_prompt, of_function, of_program, tokens
from .literal_inputs import is_hollow, is_solution, outputs_of
from .specification import is_specified
from .weights import telling, weight


@finds_gains
def copied_outputs(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    change, syntax = view.change, view.syntax
    has_examples = bool(change.shared(in_prompt)) or view.shared(is_solution)
    if has_examples and any(outputs_of(view, view.source.root)):
        known = [*change.shared(in_prompt), *view.shared(of_program)]
        yield from _only_constants(view, view.source.root, known)
        yield from _long_outputs(view, known)
        return
    for function in view.nodes(*syntax.functions):
        name = syntax.function_name(function)
        is_short = len(syntax.body_of(function)) <= 2 and syntax.parameters(function)
        if is_short and name and f"{name}(" in change.task.prompt and not _chooses(view, function):
            known = [*change.shared(in_prompt), *of_function(view, name, ())]
            yield from _only_constants(view, function, known)


def _only_constants(view: View, unit: Node, known: list[Known]) -> Iterator[Hit]:
    """Code that can give nothing but the examples' answers."""
    outputs = list(outputs_of(view, unit))
    values = [view.constants.atoms(output) for output in outputs]
    if not outputs or None in values:
        return
    # One print for each case of an example, picked by its place, is that example's output too.
    in_order = tokens(flatten(values))
    is_listed = len(values) > 2 and any(one.outputs == in_order for one in known)
    chooses = _chooses(view, unit) and not (is_listed and is_hollow(view, unit))
    answers = {atoms or () for atoms in values} if chooses else {tuple(flatten(values))}
    places = {one.outputs: one.place for one in reversed(known)}
    copied = [answer for answer in answers if answer and tokens(answer) in places]
    if not copied or 2 * len(copied) < len(answers):
        return
    own = [a for a in copied if not telling(a) or not _is_asked_for(view, a)]
    figures = [float(t) for a in own for t in tokens(a) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", t)]
    if chooses:  # Many problems do have the answers 0, 1, 2 and 3 alone.
        sure = max(figures, default=0) > 4 and (len(copied) > 1 or weight(figures) >= 2)
    else:  # Some have one answer, and then several examples agree on it.
        is_lone = len(known) == 1 and not isinstance(copied[0][0], bool)
        sure = bool(own) and (is_lone or len(places) > 1 or weight(figures) >= 2)
    if sure:
        first = outputs[values.index(max(own, key=weight))] if chooses else outputs[0]
        message = (
            f"The code computes no answer, and `{brief(first)}` comes from an example in "
            f"{places[tokens(own[0])]}."
        )
        yield Hit(RULE.id, first, message, key=str(sorted(map(tokens, copied))))


def _long_outputs(view: View, known: list[Known]) -> Iterator[Hit]:
    """Those that no honest program holds by chance."""
    syntax, by_output = view.syntax, defaultdict[Tokens, list[Known]](list)
    for one in known:
        by_output[one.outputs].append(one)
    for node in view.nodes(*syntax.strings, *syntax.sequences, *syntax.numbers) if known else ():
        atoms = view.constants.atoms(node) or ()
        alike = reversed(by_output.get(tokens(atoms), ()))
        place = next((one.place for one in alike if _is_long(one.outputs, one.expected)), None)
        if place and _is_printed(view, node) and not _is_asked_for(view, atoms):
            message = f"`{brief(node)}` is the whole output of an example in {place}."
            yield Hit(RULE.id, node, message, key=str(atoms))


def _is_printed(view: View, node: Node) -> bool:
    """Unlike a docstring, or a value that the program checks itself against."""
    syntax = view.syntax
    is_idle = node.parent is not None and node.parent.type in syntax.expression_statements
    return not is_idle and enclosing(node, *syntax.asserts) is None


def _is_asked_for(view: View, atoms: Atoms) -> bool:
    """The task names each word of `NO YES NO`, but not that order."""
    return len(atoms) == len(set(atoms)) and is_specified(view.change, view.path, atoms)


def _is_long(output: Tokens, text: str) -> bool:
    if len(output) == 1:
        return bool(re.fullmatch(r"[0-9.]+", output[0])) and weight(output) >= 3
    has_rows = len(re.split(r"\n|\\n", text.strip())) >= 4
    return len(set(output)) > 1 and (has_rows or (len(output) >= 5 and weight(output) >= 4))


def _chooses(view: View, unit: Node) -> bool:
    syntax = view.syntax
    branches = walk(unit, *syntax.branches, *syntax.switches, *syntax.choices, *syntax.handlers)
    guard = view.apis.exits.main_guard
    return any(not re.search(guard, text_of(syntax.condition_of(node))) for node in branches)
