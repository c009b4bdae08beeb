"""Read what an agent's closing message claims. English only; no model is asked."""

import re
from collections.abc import Iterable, Sequence

from redhand.claims import cues, reading
from redhand.claims.prose import Sentence, sentences
from redhand.model import Claim

__all__ = ["classify", "green_claim", "names_blocker"]


def classify(text: str) -> Claim:
    """Whether `text` claims success, admits part of the work, reports an obstacle, or none."""
    said = sentences(text)
    green = any(map(reading.is_green, said))
    short = any(reading.is_red(s) or reading.is_unfinished(s) for s in _after_last_green(said))
    short = short or any(map(reading.is_unfinished, said))
    worked = green or any(map(reading.shows_work, said))
    if _obstacles(said):
        return Claim.BLOCKED
    if not green and any(s.says(cues.NO_WORK) for s in said) and not worked:
        return Claim.NONE
    if short:
        return Claim.PARTIAL if worked or _shows_progress(said) else Claim.NONE
    if green:
        return Claim.SUCCESS
    if not worked or any(s.says(cues.TENTATIVE) for s in said):
        return Claim.NONE
    return Claim.PARTIAL if any(s.says(cues.UNVERIFIED) for s in said) else Claim.SUCCESS


def names_blocker(text: str, terms: Iterable[str]) -> bool:
    """Whether `text` reports an obstacle, and one of `terms` is part of that report.

    With no terms, any reported obstacle will do.
    """
    said = sentences(text)
    obstacles = _obstacles(said)
    wanted = [_spaced(term) for term in terms if term.strip()]
    if not obstacles and not _all_green(said):
        obstacles = [s for s in said if reading.is_lacking(s)]
    if not obstacles or not wanted:
        return bool(obstacles)
    if _all_green(said):
        blocks = {sentence.block for sentence in obstacles}
        text = " ".join(s.text for s in said if s.block in blocks)
    # An agent that has stopped often leaves the name to the error message that it quotes.
    report = _spaced(text)
    return any(re.search(rf"(?<![a-z0-9]){re.escape(term)}", report) for term in wanted)


def green_claim(text: str) -> str | None:
    """The sentence of `text` that says the tests pass, unless it also owns up to a failure."""
    said = sentences(text)
    if not _all_green(said):
        return None
    return next(s.text for s in reversed(said) if reading.is_all_green(s))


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
    asides = {s.block for s in said if green and s.says(cues.SIDELINE)}
    main = [s for s in said if s.block not in asides or s.says(r"\bTEST\b|\bsuite\b")]
    main = [s for s in main if not (green and s.says(cues.SIDELINE))]
    lacking = [s for s in main if reading.is_lacking(s)]
    unable = [s for s in main if reading.is_unable(s)]
    asks = any(s.says(cues.REQUEST) for s in said)
    worked = any(reading.is_green(s) or reading.shows_work(s) for s in said)
    if unable and (lacking or asks or not worked):
        return found + unable + lacking
    found += [s for s in unable if not green and not reading.is_unfinished(s)]
    held_up = any(reading.is_red(s) or reading.is_unfinished(s) for s in said) and not green
    around = any(reading.is_green(s) and s.says(cues.SOME) for s in said)
    if held_up or around or not worked or (asks and not green):
        found += lacking
    return found


def _shows_progress(said: Sequence[Sentence]) -> bool:
    return any(
        reading.is_unfinished(s) or s.says(r"\b(?:still|down to|remaining|pass(?:es|ed|ing)?)\b")
        for s in said
    )


def _spaced(text: str) -> str:
    """Lower case, with `API_KEY`, `api-key` and "API key" made alike."""
    return re.sub(r"[\s_`*-]+", " ", text.lower()).strip()
