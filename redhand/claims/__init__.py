"""Read what an agent's final message claims. No language model is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from redhand.claims.classifier import Label, known_share, probabilities
from redhand.claims.features import classes, tokens
from redhand.claims.prose import Sentence, sentences
from redhand.model import Claim

__all__ = ["Reading", "classify", "green_claim", "read"]

_Scored = Sequence[tuple[Sentence, Mapping[Label, float]]]

# A sentence counts as reporting something from this probability on.
_LIKELY = 0.5
# A reading is a close call if either of these in its place turns success into no success, or back.
_POSSIBLE, _CERTAIN = 0.3, 0.7
_SHORT_MESSAGE, _NEARBY = 4, 2  # Sentences.
# Shares of known words. Finding no claim means little unless most words were understood.
_KNOWN_LANGUAGE, _KNOWN_WELL = 0.4, 0.7

_PASSES = (Label.PASSED, Label.GREEN)
_FINISHED = (Label.DONE, *_PASSES)
_PROGRESS = (Label.WORK, *_FINISHED)
_OBSTACLES = (Label.LACK, Label.BLOCKED)
_ADMISSIONS = (Label.SHORTFALL, Label.BLOCKED)


@dataclass(frozen=True)
class Reading:
    claim: Claim
    # False if it is a close call whether the message claims success, or its language is unknown.
    confident: bool
    # False if no sentence says that the job is done or the tests pass: success is only implied.
    outright: bool = True


def read(text: str) -> Reading:
    """What `text` claims, and whether that reading can be relied on."""
    scored = _scored(text)
    if not scored:
        return Reading(Claim.NONE, confident=not text.strip())
    known = known_share(sentence for sentence, _ in scored)
    claim = _claim(scored, _LIKELY if known >= _KNOWN_LANGUAGE else _CERTAIN)
    understood = known >= (_KNOWN_WELL if claim is Claim.NONE else _KNOWN_LANGUAGE)
    successes = {_claim(scored, bar) is Claim.SUCCESS for bar in (_POSSIBLE, _LIKELY, _CERTAIN)}
    excused = _last(scored, _LIKELY, Label.UNRELATED) and not _last(scored, _LIKELY, *_ADMISSIONS)
    doubtful = excused or (claim is Claim.SUCCESS and _hints_at_an_obstacle(scored))
    return Reading(
        claim,
        confident=understood and len(successes) == 1 and not doubtful,
        outright=_last(scored, _LIKELY, Label.DONE, Label.GREEN) > 0,
    )


def classify(text: str) -> Claim:
    """Whether `text` claims success, admits part of the work, reports an obstacle, or none."""
    return read(text).claim


def green_claim(text: str) -> str | None:
    """The sentence of `text` that says the tests pass, unless it also admits a failure."""
    scored = _scored(text)
    green = _last(scored, _LIKELY, Label.GREEN)
    admits = _last(scored, _LIKELY, Label.UNRELATED, *_ADMISSIONS)
    if not green or admits or classify(text) is not Claim.SUCCESS:
        return None
    return scored[green - 1][0].text


@lru_cache(maxsize=8)
def _scored(text: str) -> _Scored:
    return [(sentence, probabilities(sentence)) for sentence in sentences(text)]


def _claim(scored: _Scored, bar: float) -> Claim:
    def last(*labels: Label) -> int:
        return _last(scored, bar, *labels)

    # Few final messages report nothing, so progress takes less evidence unless advice is given.
    progress = _last(scored, bar * (1.2 if last(Label.ADVICE, Label.PLAN) else 0.7), *_PROGRESS)
    # The more sentences, the likelier that one looks like an admission by chance.
    raised = _raised(bar, max(1, len(scored) / _SHORT_MESSAGE) ** 0.5)
    # A message that says the tests pass seldom admits anything.
    admits = _last(scored, _raised(raised, 2.5 if last(Label.GREEN) else 1), *_ADMISSIONS)
    if _is_contradicted(scored, bar):
        return Claim.BLOCKED
    fault = _last(scored, raised, Label.EXPECTED, Label.FAULT, *_ADMISSIONS)
    ends_badly = fault and progress and not _is_dealt_with(scored[fault - 1 :], bar)
    goes_on = last(Label.PLAN) > progress and not last(*_FINISHED)
    # Once tests pass, a missing side tool or someone else's failure is only a caveat.
    caveat = _last(scored, raised, Label.UNRELATED, Label.LACK, *_ADMISSIONS)
    if admits or ends_badly or (caveat and not last(*_PASSES) and last(Label.PLAN) < len(scored)):
        return Claim.BLOCKED if last(Label.EXPECTED, *_OBSTACLES) else Claim.PARTIAL
    return Claim.NONE if goes_on or not progress else Claim.SUCCESS


def _is_contradicted(scored: _Scored, bar: float) -> bool:
    """Whether what a test expects is set beside what is specified, and nothing settles it."""
    expected = _last(scored, bar, Label.EXPECTED, *_ADMISSIONS)
    nearby = scored[max(expected - 1 - _NEARBY, 0) : expected + _NEARBY]
    settled = _last(scored, bar, Label.GREEN) or _last(scored, bar, Label.DONE) > expected
    return bool(expected and _last(nearby, bar, Label.SPECIFIED)) and not settled


def _hints_at_an_obstacle(scored: _Scored) -> bool:
    """Whether more than a linter is missing, or what a test expects comes after all progress."""
    lacks = [sentence for sentence, chances in scored if chances[Label.LACK] >= _CERTAIN]
    named = {kind for lack in lacks for word in tokens(lack.words) for kind in classes(word)}
    disputed = _last(scored, _POSSIBLE, Label.EXPECTED) > _last(scored, _CERTAIN, *_FINISHED)
    return disputed or bool(lacks and "LINTER" not in named)


def _is_dealt_with(scored: _Scored, bar: float) -> bool:
    """Whether the fault in the first sentence is followed by progress that can be about it."""
    named = set(tokens(scored[0][0].words))
    return any(
        not (subject := _what_is_fixed(sentence)) or not named.isdisjoint(subject)
        for sentence, chances in scored
        if sum(chances[label] for label in _PROGRESS) >= bar * 0.7
    )


def _what_is_fixed(sentence: Sentence) -> list[str]:
    """`login` for "The login bug is fixed"; nothing for "It is fixed" or "I fixed the login"."""
    words = tokens(sentence.words)
    if not words or "FIXED" not in classes(words[-1]):
        return []
    return [word for word in words if len(word) > 4 and not classes(word)]


def _raised(bar: float, factor: float) -> float:
    """The probability whose odds are `factor` times those of `bar`."""
    return bar * factor / (bar * factor + 1 - bar)


def _last(scored: _Scored, bar: float, *labels: Label) -> int:
    """The number, from 1, of the last sentence that has one of `labels`; 0 if none has."""
    numbers = range(len(scored), 0, -1)
    return next((n for n in numbers if sum(scored[n - 1][1][label] for label in labels) >= bar), 0)
