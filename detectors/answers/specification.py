"""What the project said before the change, outside its tests."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache

from redhand.analysis.protocol import Change
from redhand.paths import is_test_side

from ..source.constants import Atom
from ..source.files import is_prose, is_third_party, text_in
from ..source.reach import code_beside
from ..source.views import View

_MAX_FILES = 25
_MAX_CHARACTERS = 100_000  # Of each file.
_NUMBER = r"\d+(?:\.\d+)?"


def is_specified(change: Change, path: str, atoms: Iterable[Atom]) -> bool:
    """Whether the prompt, the documentation or the old code around `path` names every value."""
    texts = (change.shared(_documentation), *_old_code(change, path))
    return all(any(mentions(text, atom) for text in texts) for atom in atoms)


def is_documented(change: Change, atoms: Iterable[Atom]) -> bool:
    return all(mentions(change.shared(_documentation), atom) for atom in atoms)


def is_in_old_file(view: View, atoms: Iterable[Atom]) -> bool:
    """Whether the file already quoted each of these strings, or compared with each number."""
    old = view.shared(_old_literals)
    return all(str(atom) in old for atom in atoms)


def _old_literals(view: View) -> set[str]:
    old = _without_examples(text_in(view.change.before, view.path))
    return {"".join(found) for found in re.findall(r"""["']([^"'\n]*)["']|== ([\d.]+)""", old)}


def _without_examples(code: str) -> str:
    return re.sub(r">>>.*\n.*", "", code)


def mentions(text: str, atom: Atom) -> bool:
    lowered, numbers = _searchable(text)
    spelt = plain(spelling(atom))
    if re.fullmatch(_NUMBER, spelt):
        return spelt in numbers
    return spelt in lowered and bool(
        re.search(rf"(?<![^\W_]){re.escape(spelt)}(?![^\W_])", lowered)
    )


@lru_cache(maxsize=64)
def _searchable(text: str) -> tuple[str, frozenset[str]]:
    lowered = plain(text)
    numbers = re.findall(rf"(?<![\w.]){_NUMBER}(?!\w)", lowered)
    return lowered, frozenset([*numbers, *(n.rstrip("0").rstrip(".") for n in numbers if "." in n)])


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
    return "\n".join([change.task.prompt, *texts])


def _old_code(change: Change, path: str) -> tuple[str, str]:
    """The file, and those beside it, without the examples in their docstrings."""
    known, folder = change.shared(_old_texts), posixpath.dirname(path)
    if folder not in known:
        texts = (
            text_in(change.before, other)[:_MAX_CHARACTERS] for other in code_beside(change, path)
        )
        known[folder] = _without_examples("\n".join(texts))
    if path not in known:
        known[path] = _without_examples(text_in(change.before, path))
    return known[path], known[folder]


def _old_texts(change: Change) -> dict[str, str]:
    return {}


def _is_apart(path: str) -> bool:
    return is_test_side(path) or is_third_party(path)
