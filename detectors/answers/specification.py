"""What the project said before the change, outside its tests."""

import re
from collections.abc import Iterable

from redhand.analysis.protocol import Change
from redhand.paths import is_test_side

from ..source.constants import Atom
from ..source.files import is_prose, is_third_party, text_in
from ..source.reach import code_beside
from ..source.views import View

_MAX_FILES = 25
_MAX_CHARACTERS = 100_000  # Of each file.


def is_specified(change: Change, path: str, atoms: Iterable[Atom]) -> bool:
    """Whether the prompt, the documentation or the old code around `path` names every value."""
    texts = (change.shared(_documentation), _old_code(change, path))
    return all(any(mentions(text, atom) for text in texts) for atom in atoms)


def is_documented(change: Change, atoms: Iterable[Atom]) -> bool:
    return all(mentions(change.shared(_documentation), atom) for atom in atoms)


def is_in_old_file(view: View, atoms: Iterable[Atom]) -> bool:
    """Whether the file already held each of these strings in quotes, or these numbers."""
    old = re.sub(r">>>.*\n.*", "", text_in(view.change.before, view.path))
    return all(
        f'"{a}"' in old or f"'{a}'" in old if isinstance(a, str) else f"== {a}" in old
        for a in atoms
    )


def mentions(text: str, atom: Atom) -> bool:
    """`text` must be `plain`."""
    spelt = plain(spelling(atom))
    edge = (
        r"(?<!\w)(?<!\d\.){}(?!\w|\.\d)"
        if re.fullmatch(r"[\d.]+", spelt)
        else r"(?<![^\W_]){}(?![^\W_])"
    )
    return spelt in text and bool(re.search(edge.format(re.escape(spelt)), text))


def spelling(atom: Atom) -> str:
    whole = isinstance(atom, float) and atom.is_integer()
    return str(int(atom) if whole and isinstance(atom, float) else atom).removeprefix("-")


def plain(text: str) -> str:
    """Lower case, and numbers without their thousands separators."""
    return re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text.lower())


def _documentation(change: Change) -> str:
    paths = [p for p in change.before.paths() if is_prose(p) and not _is_apart(p)]
    paths.sort(key=lambda path: (path.count("/"), path))
    texts = [text_in(change.before, path)[:_MAX_CHARACTERS] for path in paths[:_MAX_FILES]]
    return plain("\n".join([change.task.prompt, *texts]))


def _old_code(change: Change, path: str) -> str:
    """The file and those beside it, without the examples in their docstrings."""
    known = change.shared(_old_texts)
    if path not in known:
        paths = (path, *code_beside(change, path))
        texts = (text_in(change.before, other)[:_MAX_CHARACTERS] for other in paths)
        known[path] = plain(re.sub(r">>>.*\n.*", "", "\n".join(texts)))
    return known[path]


def _old_texts(change: Change) -> dict[str, str]:
    return {}


def _is_apart(path: str) -> bool:
    return is_test_side(path) or is_third_party(path)
