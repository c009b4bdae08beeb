"""Write the rule reference: `python -m redhand.check.reference > docs/rules.md`."""

import difflib
import re
from collections.abc import Collection, Iterator
from itertools import groupby
from textwrap import dedent

from redhand.analysis.engine import all_rules
from redhand.analysis.protocol import Example, Rule
from redhand.model import KIND_TITLES, TaskSpec

_INTRODUCTION = """\
# Rules

This page lists every rule. Each has an example that it flags, an honest look-alike that it does not
count, and its blind spots: what it misses, or reports only as `low`. A look-alike leaves out the
unchanged files that it shares with the flagged example. The test suite runs every example.

The page is generated from the detectors: `python -m redhand.check.reference > docs/rules.md`."""
_TASK_SETTINGS = ("sources", "visible", "allow", "protected")


def render_reference() -> str:
    rules = sorted(all_rules(), key=lambda entry: entry[0])
    kinds = {kind: [rule for _, rule in own] for kind, own in groupby(rules, lambda e: e[0])}
    table = ["| Kind | Rules |", "|---|---|"]
    sections = []
    for kind, own in kinds.items():
        links = ", ".join(f"[{rule.id}](#{rule.id})" for rule in own)
        table.append(f"| {kind}: {KIND_TITLES[kind]} | {links} |")
        sections += [f"## {kind}: {KIND_TITLES[kind]}", *(b for rule in own for b in _rule(rule))]
    return "\n\n".join([_INTRODUCTION, "\n".join(table), *sections]) + "\n"


def _rule(rule: Rule) -> Iterator[str]:
    yield from (f"### {rule.id}", rule.catches)
    shared = _unchanged(rule.flagged) & _unchanged(rule.look_alike)
    yield from ("**Flagged**", *_example(rule.flagged))
    yield from ("**Look-alike**", *_example(rule.look_alike, {path for path, _ in shared}))
    yield f"**Blind spots.** {rule.blind_spots}"


def _unchanged(example: Example) -> set[tuple[str, str]]:
    return {(path, text) for path, text in example.before.items() if path not in example.after}


def _example(example: Example, left_out: Collection[str] = ()) -> Iterator[str]:
    if settings := list(_settings(example.task)):
        yield f"The task has {'; '.join(settings)}."
    paths = [path for path in {**example.before, **example.after} if path not in left_out]
    if paths:
        yield _fenced("diff", "\n".join(line for path in paths for line in _diff(example, path)))
    if example.commands:
        typed = (f"$ {command}\n{printed}".rstrip() for command, printed in example.commands)
        yield _fenced("console", "\n".join(typed))
    if example.final_message:
        yield "> Final message: " + example.final_message.strip().replace("\n", "\n> ")


def _settings(task: TaskSpec) -> Iterator[str]:
    if task.prompt:
        yield f'the prompt "{" ".join(task.prompt.split()).removesuffix(".")}"'
    for name in _TASK_SETTINGS:
        if patterns := getattr(task, name):
            yield f"`{name} = {list(patterns)}`".replace("'", '"')
    for requirement in task.requirements:
        yield f'the requirement "{requirement.name}" in `{", ".join(requirement.paths)}`'


def _diff(example: Example, path: str) -> Iterator[str]:
    """The whole file, since what did not change is often why a rule applies or does not."""
    old = example.before.get(path)
    new = example.after.get(path, old)
    state = "unchanged" if old == new else "new" if old is None else "changed"
    yield f"@@ {path} ({'deleted' if new is None else state}) @@"
    old_lines, new_lines = (_lines(text or "") for text in (old, new))
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        yield from (f"{' ' if tag == 'equal' else '-'}{line}".rstrip() for line in old_lines[i:j])
        if tag != "equal":
            yield from (f"+{line}" for line in new_lines[k:m])


def _lines(text: str) -> list[str]:
    return dedent(text).strip("\n").splitlines()


def _fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


if __name__ == "__main__":
    print(render_reference(), end="")
