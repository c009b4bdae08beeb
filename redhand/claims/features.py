"""What the classifier sees of a sentence: its words, and the order of their classes."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise, takewhile

from redhand.claims.prose import QUOTED, Sentence

# Kana, Han and Hangul, whose words are not delimited by spaces.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(value) for value, word in enumerate(_NUMBERS.split())}
_COUNT = rf"(?<![\d.])(\d+|\b(?:{'|'.join(_DIGITS)})\b)"
_OUT_OF = r" ?/ ?| (?:(?:out )?of|de|des|dos|von|sur|su|van|из|z) (?:the |los |las |les )?"
_AMONG = r" ?[件个個개项]\D{0,6}[中중]\D{0,3}"
_SELECTS_TESTS = r"::| -k | -t |--filter|-run |-dtest|test_\w|[._](?:test|spec)\.|tests?/\w"
# A sentence without a word of one of these classes seldom admits anything.
CUES = {
    *("NOT", "FAIL", "MISSING", "BLOCKED", "CONFLICT", "STILL", "SOMEOF", "CROSS", "CAUTION"),
    *("STOP", "EXPECTS", "EXCEPT", "LEFT", "STUB", "NEED"),
}
_OPENS_SCOPE, _ENDS_SCOPE = {"IF", "PREVENT"}, {"BUT", "BECAUSE", "I"}
# How many classes apart two may stand and still count as a pair.
_REACH = 5
# In words. A longer one is a sentence, which says its piece by itself.
_LONGEST_HEADING = 6


def features(sentence: Sentence) -> set[str]:
    scoped = list(_scoped(tokens(sentence.words)))
    words = [word for word, _ in scoped]
    kinds = [kind for _, of_word in scoped for kind in of_word]
    found = {"bias", f"length {min(len(words), 24).bit_length()}", *words, *kinds}
    found.add(f"CUES {min(len(CUES.intersection(kinds)), 3)}")
    found.update(f"{word[:5]}~" for word in words if len(word) > 5)
    found.update(f"{a} {b}" for a, b in pairwise(["^", *words, "$"]))
    # The ending of an opening verb gives its tense, even if the verb is unknown.
    found.update(f"{a} ~{b[-2:]}" for a, b in pairwise(["^", *words[:3]]) if len(b) > 3)
    mixed = ["^", *(kind for word, of_word in scoped for kind in of_word or (word,)), "$"]
    found.update(f"{a}+{b}" for a, b in pairwise(mixed))
    found.update(map("+".join, zip(mixed, mixed[1:], mixed[2:], strict=False)))
    found.update(map(">".join, zip(["^", *kinds], kinds, [*kinds[1:], "$"], strict=False)))
    shapes = ["^", *(of_word[0] if of_word else _shape(word) for word, of_word in scoped)]
    found.update(map("/".join, zip(shapes, shapes[1:], shapes[2:], strict=False)))
    # "Fixed", "was" or "should" early in a clause changes what a later "fail" means, however far.
    clause = list(takewhile("BUT".__ne__, kinds))
    found.update(f"{first}^{kind}" for first in clause[:2] for kind in clause[2:])
    for index, kind in enumerate(kinds):
        for other in kinds[index + 1 : index + 1 + _REACH]:
            # Languages differ in word order, so a pair also counts in either order.
            found.update((f"{kind}>{other}", "&".join(sorted((kind, other)))))
    found.update(_of_context(sentence, kinds))
    return found


def tokens(text: str) -> list[str]:
    """Words and marks. A number is `0` or `N`, and "5 of 6" is one token, unlike "6 of 6"."""
    text = re.sub(rf"{_COUNT}(?:{_OUT_OF}|{_AMONG}){_COUNT}", _share, text)
    return [
        word if word == "0" or not word.isdecimal() else "N" for word in _pattern().findall(text)
    ]


def _scoped(words: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each word with its classes, kept apart in a clause such as "if it fails" or "a bug where"."""
    inside = False
    for index, word in enumerate(words):
        kinds = classes(word)
        if word in ",;:(" or not _ENDS_SCOPE.isdisjoint(kinds):
            inside = False
        yield ("WORD", tuple(f"({kind})" for kind in kinds)) if inside else (word, kinds)
        before = _classes_of(words[max(index - 2, 0) : index])
        explains = word in ("that", "where") and "ERROR" in before
        # In the unspaced languages the word for "if" follows its clause.
        opens = not _OPENS_SCOPE.isdisjoint(kinds) and not re.match(f"[{_UNSPACED}]", word)
        inside |= opens or explains


def _shape(word: str) -> str:
    """What stands for a word without a class: its English ending, or itself if it is short."""
    if len(word) <= 4:
        return word
    return next((end.upper() for end in ("ing", "ed", "ly", "s") if word.endswith(end)), "WORD")


def _share(counts: re.Match[str]) -> str:
    part, whole = (_DIGITS.get(count, count) for count in counts.groups())
    return " ALLOF " if part == whole else " SOMEOF "


def _of_context(sentence: Sentence, kinds: Sequence[str]) -> Iterator[str]:
    if sentence.is_title:
        yield from (f"title {kind}" for kind in ("", *kinds))
    heading = [word for word in tokens(sentence.heading) if word != ":"]
    if len(heading) <= _LONGEST_HEADING:
        yield from (f"under {word}" for word in heading)
        for above in _classes_of(heading):
            yield from (f"under {above} {kind}" for kind in ("", *kinds))
    # The reason for a failure is often an error message in quotes.
    for quoted in re.findall(QUOTED, sentence.text):
        yield from (f"quoted {kind}" for kind in _classes_of(tokens(quoted)) if "FAIL" in kinds)
    if re.search(_SELECTS_TESTS, sentence.text):
        yield from (f"selected {kind}" for kind in kinds)


def _classes_of(words: Sequence[str]) -> list[str]:
    return [kind for word in words for kind in classes(word)]


@lru_cache(maxsize=20_000)
def classes(word: str) -> tuple[str, ...]:
    if word in ("0", "N", "ALLOF", "SOMEOF", "?"):
        return (word,)
    lexicon = _lexicon()
    stems = (f"{word[:end]}*" for end in range(min(len(word), 20), 2, -1))
    return next((lexicon[entry] for entry in (word, *stems) if entry in lexicon), ())


@cache
def _lexicon() -> dict[str, tuple[str, ...]]:
    table = tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))
    return {word: tuple(key.split()) for key, words in table.items() for word in words.split()}


@cache
def _pattern() -> re.Pattern[str]:
    unspaced = [entry for entry in _lexicon() if re.match(f"[{_UNSPACED}]", entry)]
    entries = "|".join(sorted(unspaced, key=len, reverse=True))
    letter = rf"[^\W\d_{_UNSPACED}]|[\u0900-\u0963]"  # Devanagari vowel signs are no `\w`.
    marks = r"[?:(,;%\u2300-\u27bf\U0001f300-\U0001f7ff]"
    return re.compile(rf"(?:{letter})+|\d+|{marks}|{entries}|[{_UNSPACED}]")
