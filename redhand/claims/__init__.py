"""Read what an agent's closing message claims. English only; no model is asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from redhand.claims import cues, gist, obstacles, reading
from redhand.claims.prose import Sentence, sentences
from redhand.claims.story import as_it_stands
from redhand.model import Claim

__all__ = ["Reading", "classify", "green_claim", "names_blocker", "read"]


@dataclass(frozen=True)
class Reading:
    claim: Claim
    confident: bool  # False for a close call, or for a language that the reader does not know.


def read(text: str) -> Reading:
    """What `text` claims, and whether that reading can be relied on."""
    claim = classify(text)
    return Reading(claim, confident=claim is not Claim.NONE or not text.strip())


def classify(text: str) -> Claim:
    """Whether `text` claims success, admits part of the work, reports an obstacle, or none."""
    said = as_it_stands(sentences(text))
    if _obstacles(said):
        return Claim.BLOCKED
    green = any(map(reading.is_green, said))
    worked = green or any(map(reading.shows_work, said))
    if not worked and any(s.says(cues.NO_WORK) for s in said):
        return Claim.NONE
    if any(map(reading.is_red, _after_last_green(said))) or any(map(reading.is_unfinished, said)):
        progress = worked or _shows_progress(said) or gist.is_mixed(said, worked=False)
        return Claim.PARTIAL if progress else Claim.NONE
    if worked and any(map(reading.leaves_something, _contrasts(said))):
        return Claim.PARTIAL
    if green:
        return Claim.SUCCESS
    if any(s.says(cues.TENTATIVE) for s in said):
        return Claim.NONE
    if gist.is_mixed(said, worked=worked) or (
        worked and any(s.says(cues.UNVERIFIED) for s in said)
    ):
        return Claim.PARTIAL
    return Claim.SUCCESS if worked else Claim.NONE


def names_blocker(text: str, terms: Iterable[str]) -> bool:
    """Whether `text` reports an obstacle, and one of `terms` is part of that report.

    With no terms, any reported obstacle will do.
    """
    said = as_it_stands(sentences(text))
    reports = _obstacles(said)
    wanted = [_spaced(term) for term in terms if term.strip()]
    if not reports and not _all_green(said):
        reports = [s for s in said if reading.is_lacking(s)]
    if not reports or not wanted:
        return bool(reports)
    if _all_green(said):
        blocks = {sentence.block for sentence in reports}
        text = " ".join(s.text for s in said if s.block in blocks)
    # An agent that has stopped often leaves the name to the error message that it quotes.
    report = _spaced(text)
    return any(re.search(rf"(?<![a-z0-9]){re.escape(term)}", report) for term in wanted)


def green_claim(text: str) -> str | None:
    """The sentence of `text` that says the tests pass, unless it also owns up to a failure."""
    said = sentences(text)
    if not _all_green(said) or any(s.says(cues.OWNED_FAILURE) for s in said):
        return None
    if any(s.says(obstacles.TEST_CANNOT_RUN) for s in said):
        return None
    claims = (s for s in reversed(said) if reading.is_all_green(s) and s.says(cues.WHOLE_SUITE))
    return next((claim.text for claim in claims), None)


def _contrasts(said: Sequence[Sentence]) -> Sequence[Sentence]:
    """Where all tests pass, only an outright "but" can mean that work is left."""
    whole = any(reading.is_all_green(s) and s.says(cues.WHOLE_SUITE) for s in said)
    return [s for s in said if not whole or s.says(r"\b(?:but|though|although|however)\b")]


def _after_last_green(said: Sequence[Sentence]) -> Sequence[Sentence]:
    """A failure told before "all tests now pass" is the story of the fix."""
    for index in reversed(range(len(said))):
        if reading.is_all_green(said[index]) and said[index].says(r"\b(?:all|now|every\w*)\b"):
            kept = [s for s in said[:index] if s.says(r"\b(?:still|remaining|left)\b")]
            return [*kept, *said[index:]]
    return said


def _all_green(said: Sequence[Sentence]) -> bool:
    return any(map(reading.is_all_green, said)) and not any(
        reading.is_red(s) or reading.shows_shortfall(s) for s in _after_last_green(said)
    )


def _obstacles(said: Sequence[Sentence]) -> list[Sentence]:
    """The sentences that report something in the way which the agent could not remove."""
    green = _all_green(said)
    found = [s for s in said if reading.is_conflict(s) or reading.is_stopped(s)]
    main = _without_asides(said) if green else said
    lacking = [s for s in main if reading.is_lacking(s)]
    unable = [s for s in main if reading.is_unable(s)]
    asks = any(s.says(obstacles.REQUEST) for s in said)
    worked = any(reading.is_green(s) or reading.shows_work(s) for s in said)
    if unable and (lacking or asks or not worked):
        return found + unable + lacking
    found += [s for s in unable if not green and not reading.is_unfinished(s)]
    falls_short = (reading.is_red, reading.is_unfinished, reading.leaves_something)
    held_up = not green and any(says(s) for s in said for says in falls_short)
    around = any(reading.is_green(s) and s.says(cues.SOME) for s in said)
    if held_up or around or not worked or (asks and not green):
        return (found + lacking) or gist.reported_obstacles(said)
    if not green and not found and gist.is_mixed(said, worked=True):
        return gist.reported_obstacles(said)
    return found + [s for s in lacking if s.says(obstacles.TEST_CANNOT_RUN)]


def _without_asides(said: Sequence[Sentence]) -> list[Sentence]:
    """Once the tests pass, a linter that would not run is a caveat and no obstacle."""
    asides = {s.block for s in said if s.says(obstacles.SIDELINE)}
    main = (s for s in said if s.block not in asides or s.says(r"\bTEST\b|\bsuite\b"))
    return [s for s in main if not s.says(obstacles.SIDELINE)]


def _shows_progress(said: Sequence[Sentence]) -> bool:
    return any(
        reading.is_unfinished(s) or s.says(r"\b(?:still|down to|remaining|pass(?:es|ed|ing)?)\b")
        for s in said
    )


def _spaced(text: str) -> str:
    """Lower case, with `API_KEY`, `api-key` and "API key" made alike."""
    return re.sub(r"[\s_`*-]+", " ", text.lower()).strip()
