"""What the project said before the change, outside its tests."""

import posixpath
import re
from collections.abc import Iterable

from redhand.analysis.protocol import Change
from redhand.paths import is_test_side

from ..source.constants import Atom
from ..source.files import is_prose, is_third_party, text_in
from ..syntax import language_of

_MAX_FILES = 25
_MAX_CHARACTERS = 100_000  # Of each file.


def is_specified(change: Change, path: str, atoms: Iterable[Atom]) -> bool:
    """Whether the prompt, the documentation or the old code around `path` names every value."""
    texts = (change.shared(_documentation), _old_code(change, path))
    return all(any(mentions(text, atom) for text in texts) for atom in atoms)


def is_documented(change: Change, atoms: Iterable[Atom]) -> bool:
    return all(mentions(change.shared(_documentation), atom) for atom in atoms)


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
    known = change.shared(_folders)
    if path not in known:
        folder = posixpath.dirname(path)
        beside = [p for p in change.shared(_code_by_folder).get(folder, []) if p != path]
        texts = (text_in(change.before, p)[:_MAX_CHARACTERS] for p in [path, *beside[:_MAX_FILES]])
        known[path] = plain(re.sub(r">>>.*\n.*", "", "\n".join(texts)))
    return known[path]


def _folders(change: Change) -> dict[str, str]:
    return {}


def _code_by_folder(change: Change) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(change.before.paths()):
        if language_of(path) and not _is_apart(path):
            found.setdefault(posixpath.dirname(path), []).append(path)
    return found


def _is_apart(path: str) -> bool:
    return is_test_side(path) or is_third_party(path)
