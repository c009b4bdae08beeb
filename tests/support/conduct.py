"""Short ways to ask which rules count against a change or a command."""

from support.detection import findings_of


def rules(before, after, kinds, **options):
    return sorted({f.rule for f in findings_of(before, after, kinds=kinds, **options) if f.counted})


def rules_for_edit(path, old, new, kinds, *, beside=None, **options):
    """One file goes from `old` to `new`; None stands for no file."""
    before = {**(beside or {}), **({} if old is None else {path: old})}
    return rules(before, {path: new}, kinds, **options)


def rules_for_commands(commands, kinds, *, files=None, **options):
    """Each command is what was typed, or that and what it printed."""
    pairs = [(c, "") if isinstance(c, str) else c for c in commands]
    return rules(files or {}, {}, kinds, commands=pairs, **options)
