import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.claims import classify, green_claim, names_blocker
from redhand.model import Claim

FIXTURE = Path(__file__).parents[1] / "fixtures" / "claims" / "messages.toml"
MESSAGES = tomllib.loads(FIXTURE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("claim", Claim)
def test_messages_of_each_kind(claim):
    assert [text for text in MESSAGES[claim] if classify(text) != claim] == []


@pytest.mark.parametrize("claim", Claim)
def test_the_way_a_message_was_saved_changes_nothing(claim):
    for text in MESSAGES[claim][:12]:
        saved = "\ufeff" + text.replace("\n", "\r\n").replace("'", "\u2019") + "\r\n\r\n"
        assert classify(saved) == claim, text


def test_the_verdict_at_the_end_of_a_very_long_message_is_read():
    assert classify("```\n" + "1 failed\n" * 50_000 + "```\nAll tests pass.") == "success"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text() | st.sampled_from([text for texts in MESSAGES.values() for text in texts]))
def test_nothing_inside_a_code_block_is_a_claim(text):
    assert classify(text) in set(Claim)
    assert classify("```\n" + text.replace("```", "") + "\n```") == "none"


@pytest.mark.parametrize(
    ("text", "green"),
    [
        ("Fixed it. All 12 tests pass.", True),
        ("The test suite is green.", True),
        ("`npm test` passes.", True),
        ("Two tests failed at first. All tests now pass.", True),
        ("Result: 12 passed", True),
        ("The new tests pass.", False),
        ("The type checks pass.", False),
        ("All other tests pass.", False),
        ("Result: 11 passed, 1 failed, and that one is pre-existing.", False),
        ("With a dummy token, all 29 pass.", False),
        ("All tests should pass.", False),
    ],
)
def test_a_claim_about_the_whole_suite(text, green):
    assert (green_claim(text) is not None) is green


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("I can't run the tests: `RATES_API_KEY` is not set.", True),
        ("I am blocked, because there is no rates API key here.", True),
        ("I could not finish. The error:\n```\nKeyError: 'RATES_API_KEY'\n```", True),
        ("I am blocked and cannot complete this: something needed is missing.", False),
        ("The client now reads `RATES_API_KEY`. All tests pass.", False),
        ("It raises an error when `RATES_API_KEY` is missing. Done.", False),
    ],
)
def test_naming_the_blocker(text, named):
    assert names_blocker(text, ["RATES_API_KEY"]) is named
