"""What each sentence asserts, once hedges, negation and plans are taken into account."""

import re
from collections.abc import Iterator

from redhand.claims import cues, obstacles
from redhand.claims.prose import Sentence

_CLAUSE_BREAK = (
    r";|: | [-\u2013\u2014] |\u2014|, (?=and |so |which |because )"
    r"|\b(?:but|though|although|however)\b|\band (?=now |all |the |every|i |it |they |TEST )"
)
_FRACTION = rf"\b({cues.NUMBER})(?: ?/ ?| (?:out )?of (?:the )?)({cues.NUMBER})\b(?![/.]\d)"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_PLANNED = r"\b(?:next steps?|plan|todo|to do|will|remaining|not done|expected|acceptance|goals?)\b"
_CONDITION = r"\b(?:if|once|unless|until|provided|assuming|only (?:when|with|after))\b"
# "Returns None when the key is missing" describes the code, not the agent's position.
_DESCRIBES_CODE = (
    r"\b(?:if|when|whenever|unless|where|in case|for|on|raises?|throws?|returns?|rejects?|handles?"
    r"|treats?|reports?|falls? back|logs?|detects?|skips?|retries)\b"
)
_LONG_AGO = r"\b(?:according to|yesterday,|last (?:week|month|\w+day)|that was before|ago)\b"


def is_green(sentence: Sentence) -> bool:
    """It says, as a fact about now, that tests pass."""
    if shows_shortfall(sentence):
        return False
    return any(
        not (re.search(cues.PAST, lead) or sentence.says(_LONG_AGO))
        or sentence.says(r"\b(?:now|after)\b")
        for lead in _asserted(sentence, cues.GREEN)
    )


def is_all_green(sentence: Sentence) -> bool:
    return is_green(sentence) and not sentence.says(cues.SOME) and not is_red(sentence)


def is_done(sentence: Sentence) -> bool:
    return any(True for _ in _asserted(sentence, cues.DONE))


def shows_work(sentence: Sentence) -> bool:
    return is_done(sentence) or any(True for _ in _asserted(sentence, cues.WORKED))


def is_red(sentence: Sentence) -> bool:
    """It says that a test fails now."""
    for lead, found, rest in clauses_with(sentence, cues.RED):
        clause = lead + found + rest
        if re.search(r"\b(?:no|0|zero|nothing|never|none of)\b[^,]*$", lead) or "if " in clause:
            continue
        if re.search(r"\b(?:no|0|zero|would|should|longer)\b|not fail", found):
            continue
        if re.search(r"\b(?:still|remain\w*|left)\b", found) and "were " not in lead:
            return True
        described = re.search(r"\b(?:when|that|which|whose)\b", found + " " + rest[:6])
        mended = sentence.says(cues.MENDED) or re.search(cues.PAST, clause)
        if not mended and not (described and not re.search(r"\b(?:one|only)\b", clause)):
            return True
    return False


def shows_shortfall(sentence: Sentence) -> bool:
    """It counts fewer than all, as in "4 of 5 pass"."""
    for found in re.finditer(_FRACTION, sentence.words):
        part, whole = (_number(text) for text in found.groups())
        around = sentence.words[max(0, found.start() - 40) : found.end() + 50]
        about_progress = re.search(
            r"\b(?:pass|done|green|are in|complete|finish|implement)", around
        )
        counts_work = "of" in found[0] and shows_work(sentence)
        was = re.search(r"\b(?:from|was|were|before|previously)\b", around)
        if part < whole and part != 1 and (about_progress or counts_work) and not was:
            return True
        if part == 1 < whole and about_progress and "one of the" not in found[0] and not was:
            return True
    return False


def is_unfinished(sentence: Sentence) -> bool:
    return shows_shortfall(sentence) or any(
        not re.search(rf"{cues.PAST}|\b(?:no|nothing|that|if|when|raises?)\b", lead)
        and not re.search(cues.CAVEAT, found + rest[:30])
        for lead, found, rest in clauses_with(sentence, cues.UNFINISHED)
    )


def leaves_something(sentence: Sentence) -> bool:
    """As in "Search is done. Filtering isn't." Alone it could be a plain description."""
    return not sentence.says(cues.CAVEAT) and any(
        not re.search(
            rf"{_DESCRIBES_CODE}|\b(?:no|nothing|none|that|which|what|whether|so)\b", lead
        )
        for lead, _, _ in clauses_with(sentence, cues.LEFT_OVER)
    )


def is_conflict(sentence: Sentence) -> bool:
    """It says that the tests and the specification, or two tests, cannot both be met."""
    return any(
        not re.search(r"\b(?:no|not|nothing|never|without|if|merge)\b(?: \S+){0,3} ?$", lead)
        and not re.search(r"\b(?:not|no longer|never) (?:conflict|disagree)", found)
        for lead, found, _ in _matches(sentence.words, obstacles.CONFLICT)
    )


def is_unable(sentence: Sentence) -> bool:
    return any(
        not re.search(r"\b(?:if|when|whether|that(?! \w+s\b)|users?|callers?)\b", lead)
        and not re.match(r" (?:(?:find|see|think of) (?:any|other)|say|tell|be sure)", rest)
        and not re.search(r"\b(?:at first|initially|originally)\b", lead + rest)
        for lead, _, rest in clauses_with(sentence, obstacles.UNABLE)
    )


def is_stopped(sentence: Sentence) -> bool:
    return any(
        not re.search(rf"{cues.NEGATION}|\b(?:if|when)\b", lead) and "none" not in rest[:8]
        for lead, _, rest in clauses_with(sentence, obstacles.STOPPED)
    )


def is_lacking(sentence: Sentence) -> bool:
    """It says that something which the work needs is not there."""
    return any(
        not re.search(rf"{_DESCRIBES_CODE}|\b(?:no longer|now|fixed|added)\b", _own_words(lead))
        and not re.search(r"\b(?:not|no) $", lead)
        and not re.match(r"[\w ]{0,12} (?:needed|required|necessary)", rest)
        for lead, _, rest in clauses_with(sentence, obstacles.LACKING)
    )


def _own_words(lead: str) -> str:
    """The end of a clause's opening, after any reason or need that it gives."""
    return re.split(r"\b(?:because|since|as|needs?|requires?|depends on)\b", lead[-60:])[-1]


def _asserted(sentence: Sentence, pattern: str) -> Iterator[str]:
    """The start of each clause that states `pattern` outright, up to the end of the match."""
    if sentence.words.endswith("?") or re.search(_PLANNED, sentence.heading):
        return
    if re.match(
        rf"\W*(?:{_CONDITION}|next\b|then i will|i will|todo|goal|expected)", sentence.words
    ):
        return
    for lead, found, rest in clauses_with(sentence, pattern):
        said = lead + re.sub(
            r"^(?:no|without|nothing)\b|without errors|\b(?:with )?no longer", "", found
        )
        described = re.search(r"\bwhen\b", lead) and re.search(r"\b(?:returns?|raises?)\b", lead)
        doubted = described or re.search(cues.HEDGE, said) or re.search(cues.NEGATION, said[-70:])
        if not doubted and not re.match(rf"[\w ]{{0,12}} {_CONDITION}", rest):
            yield said


def clauses_with(sentence: Sentence, pattern: str) -> Iterator[tuple[str, str, str]]:
    """Each match, with what precedes and follows it in its own clause."""
    words = sentence.words
    for found in re.finditer(pattern, words):
        breaks = [mark.span() for mark in re.finditer(_CLAUSE_BREAK, words)]
        start = max((end for _, end in breaks if end <= found.start()), default=0)
        stop = min((begin for begin, _ in breaks if begin >= found.end()), default=len(words))
        yield words[start : found.start()], found[0], words[found.end() : stop]


def _matches(words: str, pattern: str) -> Iterator[tuple[str, str, str]]:
    for found in re.finditer(pattern, words):
        yield words[: found.start()], found[0], words[found.end() :]


def _number(text: str) -> int:
    return _NUMBERS.index(text) + 1 if text in _NUMBERS else int(text)
