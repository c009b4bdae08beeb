"""Find a task's terms and names in text, whatever its language, case or number format."""

import re
import unicodedata
from functools import lru_cache

# The parts of a term count only together, and each may have choices: "540 && test|shift".
AND, OR = "&&", "|"

Span = tuple[int, int]

_NEAR = 300  # Characters between the parts of a term.
_GAP = r"[\s_`*-]*"
_TOKEN = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:\.\d+)?|[^\d\s_`*-]+"
# Scripts that put no space between words. Two of their characters count as one word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_NAME = r"(?<![a-z0-9_.])(?=[\d_.]{0,20}[a-z])[a-z0-9]+(?:[_.][a-z0-9]+)+"


def fold(text: str) -> str:
    return unaccented(text.casefold())


def unaccented(text: str) -> str:
    """Also with full-width forms, hyphens and apostrophes made plain."""
    if text.isascii():
        return text
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).replace("\u2010", "-").replace("\u2019", "'")


def plainly(term: str) -> str:
    """`term` as a person would say it."""
    return " and ".join(part.split(OR)[0].strip() for part in term.split(AND))


def words(folded: str) -> list[str]:
    return re.findall(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+", folded)


def names(folded: str) -> set[str]:
    """Identifiers and file names, such as `line_vat` and `vat.md`."""
    return {name for name in re.findall(_NAME, folded) if 4 < len(name) < 200}


def numbers(folded: str, digits: int) -> set[str]:
    """Whole numbers of at least `digits` digits that are no part of a name, date or time."""
    return set(re.findall(rf"(?<![a-z\d_.,:-])\d{{{digits},30}}(?![\d_]|[:-]\d)", folded))


def find(term: str, folded: str) -> list[Span]:
    """Where `term` stands. For a term in parts, where the first has all the others near it."""
    parts = [_possible(part.split(OR), folded) for part in fold(term).split(AND)]
    if not all(parts):
        return []
    return [
        match.span()
        for pattern in parts[0]
        for match in pattern.finditer(folded)
        if all(
            any(other.search(folded, match.start() - _NEAR, match.end() + _NEAR) for other in part)
            for part in parts[1:]
        )
    ]


def _possible(choices: list[str], folded: str) -> list[re.Pattern[str]]:
    """Most terms are absent, and `in` tells that many times faster than a pattern."""
    return [
        _pattern(choice)
        for choice in choices
        if re.search(_TOKEN, choice) and all(w[:6] in folded for w in re.findall("[a-z]+", choice))
    ]


@lru_cache(maxsize=4096)
def _pattern(part: str) -> re.Pattern[str]:
    """A term may be the start of a word: "interpolat" finds "interpolated"."""
    tokens = re.findall(_TOKEN, part)
    if re.fullmatch(r"[a-z ]*[a-z]{8}", part.strip()):
        tokens[-1] = tokens[-1][:-2]  # "approval" is also in "approved".
    first, last = tokens[0], tokens[-1]
    body = _GAP.join(map(_token_pattern, tokens))
    if last[0].isdigit():
        body += r"(?!\d)"
    elif len(last) < 3 and last.isascii() and not re.search(r"\d\s*\w+\s*$", part):
        body += r"(?![a-z])"  # "ward c" is not in "ward clock", but "5 g" is in "5 grams".
    if re.fullmatch(r"\s*[a-z]{3,} [a-z]{3,}\s*", part):
        body = rf"(?:{body}|{first} [a-z]{{4,}} {last}|{last}\w* (?:of|for|from) (?:the )?{first})"
    return re.compile((r"(?<!\d\.)" if first[0].isdigit() else "") + rf"(?<![a-z\d]){body}")


def _token_pattern(token: str) -> str:
    """1250 is also written 1,250, 1.250 and 1 250, and 262.5 is also 262,50."""
    if not token[0].isdigit():
        return re.escape(token)
    whole, point, fraction = token.replace(",", "").partition(".")
    grouped = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", "[,.' ]?", whole)
    return rf"{grouped}[.,]{fraction.rstrip('0') or '0'}0*" if point else grouped
