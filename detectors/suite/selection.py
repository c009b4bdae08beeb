"""Filters, which leave tests out of a run, and help for a pack to read them from a command."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .model import Behaviour, Place, Test
from .patterns import Undecided, globs_match
from .terms import const

_NOTHING_RUNS = ("--collect-only", "--co", "--setup-only", "--setup-plan", "--listTests")
ANY_NAME = ("",)  # As `Filter.words`: the filter may pick any test by its name.
BY_CONFIGURATION = const("configuration")

Drops = Callable[[Test], bool]


class Filter(NamedTuple):
    path: str
    setting: str  # As the message shows it.
    clue: str  # Text on the line that holds it.
    drops: Drops
    words: tuple[str, ...] = ()  # A test with one of these may fare unlike the rest of its file.

    def may_drop_from(self, path: str, text: bytes) -> bool:
        """Without a look at the file's tests. `text` is in lower case."""
        nameless = Test(path, ("",), Place(path, 1), 1, b"", Behaviour)
        with suppress(Undecided):
            return any(word.lower().encode() in text for word in self.words) or self.drops(nameless)
        return True


def split_words(text: str) -> list[str]:
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def option_values(words: Sequence[str], *names: str) -> Iterator[tuple[str, str]]:
    """Each of the options `names` with its value, however the two are joined."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, joined, value = word.partition("=")
        if name in names:
            yield name, value if joined else following
        elif word[:2] in names and not word.startswith("--"):
            yield word[:2], word[2:]


def is_under(test: Test, targets: Sequence[str], folder: str) -> bool:
    """Whether a path, glob or node id among `targets` names the test."""
    node = "::".join([test.path, *test.names])
    for target in targets:
        path, _, rest = target.partition("::")
        whole = posixpath.normpath(posixpath.join(folder, path))
        if rest:
            if node.startswith(f"{whole}::{rest.partition('[')[0]}"):
                return True
        elif globs_match(test.path, [whole]):
            return True
    return False


def operand_filters(path: str, words: Sequence[str], folder: str, target: str) -> Iterator[Filter]:
    """Of a command that is given paths. The pattern `target` finds those that are tests."""
    for word in set(words).intersection(_NOTHING_RUNS):
        yield Filter(path, word, word, lambda test: True)
    operands = [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and not _TAKES_A_PATH.fullmatch(previous)
    ]
    targets = [word for word in operands if re.search(target, word)]
    if targets and not any("$" in word for word in operands):
        yield Filter(
            path, " ".join(targets), targets[0], lambda test: not is_under(test, targets, folder)
        )


_TAKES_A_PATH = re.compile(
    r"-[kmpcor]|--(ignore.*|deselect|cov.*|rootdir|import|require|loader|config|exclude|testPath.*|.*-pattern)"
)
