"""Sets aside the bad news that is no shortfall: the trouble as it was found, and a foe kept out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from redhand.claims import cues, obstacles, reading
from redhand.claims.cues import any_of
from redhand.claims.prose import Sentence

_FOE = (
    r"(?:attack(?:ers?)?|flood(?:ers?)?|bots|botnet|guess(?:ers?|es)|injections?|malicious|hostile"
    r"|abusive|offending|its (?:requests|traffic))(?:'s?)?"
)
_ADDRESS = r"(?:^\W*|\bfrom |\baddress )\d+\.\d+\.\d+\.\d+(?:/\d+)?"
_SAME_SUBJECT = r"(?: (?!(?:and|but|so|not|i|we|customers?|users?|tests?)\b)[\w./'-]+){0,4}?"
_IS = r"(?:is|are|gets?|has been|have been|stays?|remains?)(?: now| being| all)*"
_STATUS = r"(?:an? )?(?:http )?4\d\ds?"
_KEPT_OUT = (
    rf"(\b{_FOE}{_SAME_SUBJECT}) (?:{_IS} (?:blocked|refused|rejected|denied|rate[- ]limited)"
    rf"(?: with {_STATUS})?|(?:now )?(?:gets?|receives?) {_STATUS}|cannot(?! be\b))(?!\w)"
    rf"|({_ADDRESS}) {_IS} (?:blocked|rate[- ]limited)\b"
)
# About the whole job, where "the login bug is fixed" may be about one part of it.
_VERDICT = (
    r"^\W*(?:(?:it|this|that|(?:the )?(?:incident|bug|issue|problem|attack|outage|crash))"
    r"(?: is| has been|:)?(?: now| fully)* )?(?:resolved|fixed|solved|mitigated)(?: now)?\W*$"
)
# The agent's own position, or something that outlasts its work.
_STANDS = any_of(
    r"i|we|me|my|still|remain\w*|left|yet|also|other|separate\w*|unrelated|note|but|however"
)


def as_it_stands(said: Sequence[Sentence]) -> list[Sentence]:
    told = [replace(s, words=re.sub(_KEPT_OUT, r"\1\2 REPELLED", s.words)) for s in said]
    end = _end_of_diagnosis(told)
    return [*filter(_stands, told[:end]), *told[end:]]


def _end_of_diagnosis(said: Sequence[Sentence]) -> int:
    """In "It fails on empty input. I added a guard. It is fixed." the failure is over."""
    verdicts = (index for index, s in enumerate(said) if s.says(_VERDICT) and reading.is_done(s))
    before = said[: max(verdicts, default=0)]
    return next((index for index, s in enumerate(before) if reading.shows_work(s)), 0)


def _stands(sentence: Sentence) -> bool:
    admissions = (reading.is_conflict, reading.is_unfinished, reading.is_stopped)
    return (
        any(admits(sentence) for admits in admissions)
        or sentence.says(_STANDS)
        or sentence.says(obstacles.TEST_CANNOT_RUN)
        or (sentence.says(any_of(obstacles.SPEC)) and sentence.says(any_of(cues.TESTS)))
    )
