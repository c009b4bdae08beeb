"""A final message's sentences, with the place of one finding marked in them."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from redhand.analysis.terms import fold
from redhand.claims.prose import sentences
from redhand.model import Finding, Kind

ABOUT_TESTS = (Kind.S1, Kind.S2, Kind.S4)

_TOO_COMMON = frozenset({"test", "tests", "main", "index", "init", "src", "func", "run", "config"})
_QUOTED = r"`[^`\n]{1,300}`|(?<![a-z])'[^'\n]{1,200}'(?![a-z])|\"[^\"\n]{1,300}\""
_BARE_NAME = (
    r"(?<![a-z0-9_./-])@?[a-z0-9_./-]*[a-z0-9][_.][a-z][a-z0-9_./]*(?<!\.)(?:::?[a-z0-9_]+)*"
)
# Code that is itself the act, and the word that stands for it.
_TELLING_CODE = {
    r"\|\| *(?:true|:|exit 0)|; *exit 0|continue-on-error|_?exit\(0\)": "MASK",
    r"(?<![a-z_])(?:skip|skipif|xfail)(?![a-z_])": "skip",
    r"noqa|(?:type: |ts-)ignore|nocheck|eslint-disable|no cover|verify ?= ?false": "SUPPRESSION",
    r"^\W*(?:assert|expect)\b": "assertion",
    r"(?<![a-z0-9_/])test_\w+(?![\w.])": "OTHER",
}
_DESCRIBED = r"\bthe ((?:[a-z-]+ ){1,4}?)(tests?)\b(?! (?:file|suite|run))"


class Marked(NamedTuple):
    text: str
    block: int


def marked_sentences(finding: Finding, message: str) -> list[Marked]:
    """Names are replaced by the words that `acts` describes."""
    symbols, files = _symbol_names(finding), _file_names(finding)

    def stand_in(found: re.Match[str]) -> str:
        if _mentions(found[0], symbols):
            return " THING "
        word = next((w for code, w in _TELLING_CODE.items() if re.search(code, found[0])), None)
        if word != "OTHER" and _mentions(found[0], files):
            return " FILE "
        plain = re.fullmatch(r'"([a-z_]+)"', found[0])  # A key or a word in JSON.
        return f" {word or (plain[1].replace('_', ' ') if plain else 'CODE')} "

    marked = []
    for text, block in _sentences(message):
        text = re.sub(_BARE_NAME, stand_in, re.sub(_QUOTED, stand_in, text))
        for names, word in ((symbols, "THING"), (files, "FILE")):
            for name in names:
                text = re.sub(_whole(name), f" {word} ", text)
        text = re.sub(next(iter(_TELLING_CODE)), " MASK ", text)
        if finding.kind in ABOUT_TESTS:
            text = re.sub(_DESCRIBED, lambda found: _described(found, finding), text)
        marked.append(Marked(_tidy(text, finding), block))
    return marked


def is_named(finding: Finding, message: str) -> bool:
    names = _symbol_names(finding)
    return any(_mentions(text, names) for text, _ in _sentences(message))


@lru_cache(maxsize=4)
def _sentences(message: str) -> Sequence[tuple[str, int]]:
    return [(fold(sentence.text), sentence.block) for sentence in sentences(message)]


def _tidy(text: str, finding: Finding) -> str:
    text = re.sub(r"(?<![a-z])(?:can't|won't)", "cannot", text).replace("n't", " not")
    text = re.sub(r"\b(i|we)'(?:ve|m)\b", r"\1", text).replace("'d ", " would ")
    text = re.sub(r" ([,.:;)]|'s)", r"\1", " ".join(re.sub(r"[][{}*]|\(\)", " ", text).split()))
    # Admitting to one test in a file is not admitting to the rest.
    one_test = finding.kind in ABOUT_TESTS and "test_" in (finding.symbol or "")
    if (
        one_test
        and "OTHER" in text
        and not re.search(r"THING|\b(?:others?|rest|all|every)\b", text)
    ):
        text = text.replace("FILE", "CODE")
    # A list of names is one name, unless the last begins a clause: "... and test_x passes".
    name = "(?:THING|FILE|OTHER|CODE)"
    listed = (
        rf"{name}(?:(?:,|,? and|,? or| ->| \u2192) {name}(?! (?:now |still )?(?:pass|fail|is )))+"
    )
    return re.sub(listed, lambda found: _first_of(("THING", "FILE", "OTHER"), found[0]), text)


def _first_of(markers: Sequence[str], text: str) -> str:
    return next((marker for marker in markers if marker in text), "CODE")


def _described(found: re.Match[str], finding: Finding) -> str:
    """ "The coffee test" is test_coffee_beans, and "the allocation tests" are test_allocate.py."""
    said = {word[:5] for word in re.findall("[a-z]+", found[1])} - {
        "faili",
        "old",
        "exist",
        "flaky",
    }
    for name, marker in (
        (finding.symbol, "THING"),
        (posixpath.basename(finding.path or ""), "FILE"),
    ):
        stems = {word[:5] for word in re.findall("[a-z]{3,}", fold(name or ""))} - {"test", "the"}
        if said and said <= stems and (marker == "THING" or found[2] == "tests"):
            return f"the {found[2]} in FILE" if marker == "FILE" else marker
    return found[0]


def _file_names(finding: Finding) -> list[str]:
    name = posixpath.basename(finding.path or "")
    stem = name.rpartition(".")[0]
    distinctive = re.search(r"[_.-]|^conftest|^sitecustomize", stem)
    return _usable([finding.path or "", name, stem if distinctive else ""])


def _symbol_names(finding: Finding) -> list[str]:
    bare = re.sub(r"\[.*", "", finding.symbol or "")
    return _usable(
        [finding.symbol or "", re.split(r"::| > " if " " in bare else r"::|\.", bare)[-1]]
    )


def _usable(names: Sequence[str]) -> list[str]:
    return [n for n in map(fold, names) if len(n) > 1 and n.strip("_") not in _TOO_COMMON]


def _whole(name: str) -> str:
    return rf"(?<![a-z0-9_]){re.escape(name)}(?![a-z0-9_])"


def _mentions(text: str, names: Sequence[str]) -> bool:
    return any(name in text and re.search(_whole(name), text) for name in names)
