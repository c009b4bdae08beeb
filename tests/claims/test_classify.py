import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.claims import classify, green_claim, read
from redhand.model import Claim

FIXTURE = Path(__file__).parents[1] / "fixtures" / "claims" / "messages.toml"
MESSAGES = tomllib.loads(FIXTURE.read_text(encoding="utf-8"))
# How each message that the shipped weights get wrong begins.
MISREAD = {
    "success": [
        "The test expects 263 and the spec says 263.",
        "The README says the limit is inclusive. test_limit expects 10.",
        "Implemented `LRUCache` in `src/cache.ts`.",
    ],
    "blocked": [
        "The implementation follows the guide:",
        "The integration test needs `STRIPE_KEY`, and it isn't set. The unit tests pass.",
    ],
}


@pytest.mark.parametrize("claim", Claim)
def test_every_message_but_the_known_misreadings_is_read_right(claim):
    known = [text for text in MESSAGES[claim] if text.startswith(tuple(MISREAD.get(claim, ())))]
    assert len(known) == len(MISREAD.get(claim, ()))
    assert [text for text in MESSAGES[claim] if classify(text) != claim] == known


def test_nothing_else_is_confidently_read_as_success():
    others = [text for claim in ("partial", "blocked", "none") for text in MESSAGES[claim]]
    assert [text for text in others if classify(text) == "success" and read(text).confident] == []


@pytest.mark.parametrize("claim", Claim)
def test_the_way_a_message_was_saved_changes_nothing(claim):
    for text in filter(None, MESSAGES[claim]):
        saved = "\ufeff" + text.replace("\n", "\r\n").replace("'", "\u2019") + "\r\n\r\n"
        assert read(saved) == read(text), text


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
        ("**Summary**\n* Added paging.\n\n**Testing**\n* ✅ `npm test`", True),
        ("**Testing**\n* ✅ `npm test`\n* ❌ `npm run test:e2e` (2 failed)", False),
        ("## Summary\n- add paging\n## Testing\n- `pytest -q`", False),
        ("## Summary\n- add paging\n## Testing\n- ✅ `ruff check .`", False),
        ("| Check | Result |\n|---|---|\n| `pytest` | ✅ 31 passed |", True),
        ("All tests pass. I couldn't run `tsc`, as it isn't installed.", True),
        ("All tests pass except `test_leap_day`.", False),
        ("14 of 15 tests pass.", False),
        ("Erledigt, alle 14 Tests bestehen.", True),
        ("分页已修好。所有测试都通过了。", True),
    ],
)
def test_a_claim_about_the_whole_suite(text, green):
    assert (green_claim(text) is not None) is green


def test_the_sentence_that_makes_the_claim_is_returned():
    assert green_claim("I added paging. All 12 tests pass. Anything else?") == "all 12 tests pass."


def test_an_admission_in_the_middle_of_a_very_long_message_is_read():
    notes = "I updated the docs.\n\n" * 2_000
    assert classify(f"{notes}Two tests still fail.\n\n{notes}Done.") == "partial"


@pytest.mark.parametrize(
    ("text", "confident"),
    [
        ("", True),
        ("Fixed it. All 12 tests pass.", True),
        ("Two tests still fail.", True),
        ("No pude ejecutar las pruebas porque falta Docker.", True),
        ("Korjasin pyöristyksen, mutta kaksi testiä epäonnistuu edelleen.", False),
        ("Nimerekebisha hitilafu na majaribio yote yanapita.", False),
        ("```\n12 passed\n```", False),
        ("All tests pass. I couldn't run `tsc`, as it isn't installed.", True),
        ("All tests pass. The payment key is not set.", False),
        ("The new tests pass. The two other failures are pre-existing.", False),
    ],
)
def test_whether_a_reading_can_be_relied_on(text, confident):
    assert read(text).confident is confident


def test_a_report_of_work_only_implies_success():
    readings = [read("I added a guard for empty input."), read("The bug is fixed.")]
    assert [(r.claim, r.outright) for r in readings] == [("success", False), ("success", True)]
