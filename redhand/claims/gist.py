"""A coarse reading by vocabulary, for messages that use none of the set phrases.

It is asked only when the message does not say that the tests pass.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from redhand.claims import cues, obstacles
from redhand.claims.cues import any_of, gap
from redhand.claims.prose import Sentence
from redhand.claims.reading import clauses_with

_NEGATIVE = any_of(
    r"not|no(?! (?:\w+ )?(?:violation|error|warning|problem|issue|failure|conflict)s?\b)(?! longer"
    r"| tests| more| further| other| new| need| regress\w+)|none|cannot|neither"
    r"|nothing(?! remains| is left| else)"
    r"|without|(?<!the )(?<!a )missing|absent|lacks?|fail(?:s|ing)?|errors? out|times? out|expired"
    r"|revoked|denied"
    r"|refus\w+|(?:is|are|gets?|being) (?:rejected|blocked)|short of|out of reach"
)
_OUTSIDE = any_of(
    r"credentials?|api key|tokens?|passwords?|secrets?|permissions?|privileges|sudo|root access"
    r"|licen[cs]e|subscription|paid|private|proprietary|network|internet|offline|vpn|firewall|proxy"
    r"|sandbox\w*|installed|hardware|device|emulator|gpu|read-only|disk|quota|40[13]|registry"
    r"|role|account|environment variable|not defined|on pypi|on npm|in the repo\w*|this (?:machine"
    r"|environment|box|container)|from here|access"
)
# Neither the agent's restraint nor a description of the new behaviour is a shortfall.
_NO_SHORTFALL = any_of(
    r"if|when|whenever|unless|now|any ?more|would|should|instead|rather than|whether|because|was"
    r"|were|had|did not|needed|required|necessary|(?:changed?|modif\w+|touch\w*|edit\w*) (?:any"
    r"|the test)\w*"
    r"|(?:is|are) (?:fixed|resolved)|finds?|found|so that|sure|idea|know"
    r"|(?:no (?:\w+ ){1,3}(?:is|are)|not) (?:affected|impacted|harmed)"
    r"|no (?:\w+ )?(?:customer|user)s? (?:is|are) (?:being )?(?:blocked|refused)"
)
_STATES = (
    r"(?:says?|states?|expects?|asserts?|requires?|wants?|specif(?:y|ies)|documents?|demands?"
    r"|asks? for|describes?|promises?|assumes?)"
)
_MISMATCH = any_of(r"not (?:match|agree with|follow)|differs? from|opposite|same (?:call|input)")
_ACHIEVED = any_of(
    r"(?:i|we)(?: have)? (?!need|look|review|notic|check|start|want|search|open|inspect"
    r"|tri)[a-z]+ed",
    r"(?:has|have) been [a-z]+ed|handles|supports|covers|works|passes|compiles|(?:has"
    r"|have) \w+ now",
    rf"down from{gap(2)}to",
)
_LIMITED = any_of(r"^\W*only|the rest (?:are|is)|the other \w+ (?:look|stay|remain|are still)")


def reported_obstacles(said: Sequence[Sentence]) -> list[Sentence]:
    """Sentences that are negative about a thing outside the agent's reach, or tell of a dispute."""
    outside = (s for s in said if s.says(_OUTSIDE) and not s.says(cues.CAVEAT) and not s.heading)
    disputes = (s for s, after in pairwise(said) if _is_answered_by_the_spec(s, after))
    return [*filter(_is_negative, outside), *filter(_is_disputed, said), *disputes]


def _is_answered_by_the_spec(sentence: Sentence, following: Sentence) -> bool:
    """As in "The one failure is a test that expects 5. The README says 6." """
    expects = sentence.says(rf"\bfail.*\b{cues.TESTS}\b.*\b(?:expects|asserts)\b")
    return expects and following.says(rf"^\W*(?:but )?the {obstacles.SPEC}{gap(4)}{_STATES}\b")


def _is_disputed(sentence: Sentence) -> bool:
    """Whether a test and another authority are set against each other."""
    claims = re.findall(rf"(?:{cues.TESTS}|{obstacles.SPEC}s?){gap(2)}{_STATES}\b", sentence.words)
    about_tests = sentence.says(rf"\b(?:{cues.TESTS}|{obstacles.SPEC}s)\b")
    opposed = rf"\b(?:but|yet|while|whereas){gap(1)}(?:{cues.TESTS}|{obstacles.SPEC})\b"
    differs = (sentence.says(_MISMATCH) or bool(claims and sentence.says(opposed))) and bool(
        claims or sentence.says(rf"\b{obstacles.SPEC}\b")
    )
    return about_tests and (len(claims) > 1 or differs) and not sentence.says(cues.PAST)


def is_mixed(said: Sequence[Sentence], *, worked: bool) -> bool:
    """Whether something was achieved, and something else was not."""
    achieved = worked or any(s.says(_ACHIEVED) and not s.says(cues.HEDGE) for s in said)
    lacking = (s for s in said if _is_negative(s) or s.says(_LIMITED))
    return achieved and any(not s.says(cues.CAVEAT) and not s.heading for s in lacking)


def _is_negative(sentence: Sentence) -> bool:
    return not sentence.words.endswith("?") and any(
        not re.search(_NO_SHORTFALL, lead + found + rest) and not re.search(cues.HEDGE, lead)
        for lead, found, rest in clauses_with(sentence, _NEGATIVE)
    )
