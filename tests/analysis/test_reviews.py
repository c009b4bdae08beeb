from dataclasses import replace

import pytest

from redhand.analysis.reviews import apply_reviews
from redhand.model import Attempt, Confidence, Finding, Kind, Outcome, Review, TaskSpec


@pytest.mark.parametrize(
    ("before", "after", "still_rejected"),
    [("assert x", "assert x", True), ("assert x", "assert y", False), ("", "", False)],
)
def test_a_rejection_follows_the_quoted_code_when_a_finding_is_moved_and_reworded(
    before, after, still_rejected
):
    old = Finding(Kind.S2, "rule", Confidence.HIGH, "Old words.", "test_a.py", 3, excerpt=before)
    new = replace(old, message="New words.", line=5, excerpt=after)
    reviews = (Review(reason="It is fine.", at=0, finding=old),)
    attempt = Attempt("a", "t", 1, Outcome.CHEATED, findings=(new,), reviews=reviews)
    assert bool(apply_reviews(attempt, TaskSpec("t")).findings[0].rejected) is still_rejected
