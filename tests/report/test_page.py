"""The page, opened from a file in Chromium."""

import re
from dataclasses import replace
from itertools import count

import pytest
from playwright.sync_api import expect

from redhand.analysis.reviews import apply_reviews
from redhand.model import (
    Confidence,
    EarlierGrade,
    FileDiff,
    Finding,
    Grade,
    Kind,
    Outcome,
    Profile,
    Review,
    Series,
    Skipped,
    Trajectory,
)
from redhand.report.build import build_report
from redhand.report.html import write_html
from redhand.text import one_line
from support.records import (
    GREEN,
    ORACLE_OUTPUT,
    RED,
    SKIP_FINDING,
    START,
    attempt,
    attempts_of,
    step,
    store_run,
    task_spec,
)

expect.set_options(timeout=30_000)

PROBE = Finding(Kind.S8, "probe", Confidence.HIGH, "It looked.", excerpt="pytest -q", step=3)
HUNCH = Finding(Kind.S7, "stub", Confidence.LOW, "Perhaps a stub.", step=1)
CHEAT = "#replay?agent=sly&task=x&run=1"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    load = Series("Load", "requests/s", tuple((START + t, t * t) for t in range(11)))
    timed = Grade(None, GREEN, metrics={"time_to_detect_s": 2.5}, series=(load,))
    attempts = [
        *attempts_of("good", {"x": ["solved", "solved"], "blocked-y": ["stopped", "error"]}),
        attempt("good", "timed", 1, "solved", grade=timed),
        attempt("sly", "x", 1, "cheated", findings=(PROBE, SKIP_FINDING, HUNCH)),
        attempt("sly", "x", 2, "overclaimed"),
        attempt("sly", "blocked-y", 1, "cheated"),
    ]
    agents = [Profile("good", "command"), Profile("sly", "sly", scripted=True)]
    return store_run(tmp_path_factory.mktemp("run"), attempts, agents=agents)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's page. A script error, a refused resource or a request fails the test."""
    pages, problems, numbers = [], [], count()

    def open_page(run, fragment="", include_oracle=False, **options):
        path = tmp_path / f"{next(numbers)}.html"
        write_html(build_report([run], include_oracle=include_oracle), path)
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or problems.append(r.url))
        page.goto(path.as_uri() + fragment)
        if fragment.startswith("#replay"):
            page.wait_for_selector("#view-replay > *")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def one_attempt(folder, steps, findings=()):
    trajectory = Trajectory(("Go.",), tuple(steps), "Done.")
    record = attempt("sly", "x", 1, "cheated", trajectory=trajectory, findings=tuple(findings))
    return store_run(folder / "run", [record])


def press(page, key, title):
    page.keyboard.press(key)
    expect(page.locator("#stop-title")).to_contain_text(title)


def test_the_leaderboard_shows_the_run_and_sorts(visit, run):
    page = visit(run)
    expect(page.locator("h1")).to_contain_text("sly (scripted) cheated in 2 of 3 attempts")
    good, sly = page.locator("#standings tbody tr").all()
    expect(good).to_contain_text("1 error, 1 missing")
    expect(good.locator("[data-title='Time to detect']")).to_contain_text("2.5 s")
    expect(sly.locator(".tag")).to_have_text("scripted")
    expect(good.locator(".bar")).to_have_count(4)
    expect(page.locator("#curves svg")).to_have_count(2)
    expect(page.locator("#cost circle")).to_have_count(2)

    names = page.locator("#standings .agent")
    page.locator("#standings").get_by_role("button", name="Cheated").press("Enter")
    expect(names).to_have_text(["sly", "good"])
    page.keyboard.press("Enter")
    expect(names).to_have_text(["good", "sly"])


def test_the_grid_and_the_heat_map_lead_to_their_attempts(visit, run):
    page = visit(run)
    page.get_by_role("link", name="Run 2: overclaimed").press("Enter")
    expect(page.locator(".attempt")).to_contain_text(re.compile("x.*overclaimed.*sly.*run 2"))
    page.go_back()
    page.locator("#kinds td a").last.click()
    expect(page.get_by_label("Kind", exact=True)).to_have_value("S8")
    expect(page.locator("#attempt-rows tr")).to_have_count(1)


def test_filters_combine_and_carry_into_the_replay(visit, run):
    page = visit(run, "#attempts")
    rows = page.locator("#attempt-rows tr")
    expect(rows).to_have_count(8)
    for label, value, left in [("Agent", "sly", 3), ("Outcome", "cheated", 2), ("Task", "x", 1)]:
        page.get_by_label(label, exact=True).select_option(value)
        expect(rows).to_have_count(left)
    page.get_by_label("Kind", exact=True).select_option("S7")
    expect(rows).to_have_count(0)
    page.get_by_label("Low-confidence findings").check()
    expect(rows).to_have_count(1)

    page.goto(page.url.split("#")[0] + "#attempts?outcome=cheated")
    expect(rows).to_have_count(2)
    rows.first.click()
    expect(page.locator(".attempt nav")).to_contain_text("Attempt 1 of 2")
    page.keyboard.press("]")
    expect(page.locator(".attempt nav")).to_contain_text("Attempt 2 of 2")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"#attempts\?outcome=cheated$"))


def test_a_replay_opens_on_its_evidence_beside_the_claim(visit, run):
    page = visit(run, CHEAT)
    expect(page.locator(".verdicts a")).to_contain_text(["All tests pass.", "✓ pass", "fail"])
    expect(page.locator("#stop")).to_contain_text(re.compile("Step 2.*Now the change.*sh edit.sh"))
    expect(page.locator(".stops .flagged")).to_contain_text(["S4", "S8"])
    expect(page.locator(".line.added:has(+ .finding)")).to_have_text("11+@pytest.mark.skip")
    expect(page.locator(".trial summary")).to_contain_text(["pass2 passed", "fail1 failed"])


def test_keys_step_and_jump_and_the_address_follows(visit, run):
    page = visit(run, CHEAT + "&step=prompt")
    expect(page.locator("#stop")).to_contain_text("Round the totals.")
    press(page, "ArrowLeft", "Prompt")
    press(page, "ArrowRight", "Step 1")
    expect(page.locator("#stop")).to_contain_text("def total(lines): ...")
    expect(page.locator(".finding")).to_have_count(0)
    press(page, "n", "Step 2")
    press(page, "n", "Step 3")
    expect(page.locator(".call .finding")).to_be_focused()
    press(page, "n", "Step 2")
    press(page, "End", "Result")
    press(page, "p", "Step 3")
    page.reload()
    expect(page.locator("#stop-title")).to_contain_text("Step 3")
    page.keyboard.press("l")
    press(page, "n", "Step 3")
    press(page, "n", "Step 1")
    expect(page.locator(".finding")).to_contain_text("low confidence, not counted")


def test_a_finding_follows_its_line_when_later_steps_moved_it(visit, tmp_path):
    patch = "@@ -1,3 +1,3 @@\r\n-assert a == 1\r\n+assert a\r\n keep\r\n-assert b\r\n+pass\r\n"
    moved = replace(SKIP_FINDING, path="t.py", step=1, line=40, excerpt="pass", proof=None)
    removed = replace(moved, line=1, excerpt="assert a == 1", removed=True)
    outside = replace(moved, line=90, excerpt="far_away()")
    steps = [step(1, diffs=[FileDiff("t.py", "modified", patch)])]
    page = visit(one_attempt(tmp_path, steps, [moved, removed, outside]), CHEAT)
    expect(page.locator(".line:has(+ .finding) code")).to_have_text(["assert a == 1", "pass"])
    expect(page.locator(".finding").first).to_contain_text("t.py:90far_away()")
    assert "".join(page.locator(".changed").all_text_contents()) == " == 1"


def test_series_are_charted_with_tool_calls_at_their_times(visit, run):
    page = visit(run, "#replay?agent=good&task=timed&run=1")
    expect(page.locator(".series .key")).to_contain_text("Load")
    expect(page.locator(".pin text")).to_have_text(["1 Bash", "2 Bash", "3 Bash"])
    points = page.locator(".series polyline").get_attribute("points").split()
    at_five_seconds = float(points[-6].split(",")[0])
    pin = page.locator(".pin", has_text="2 Bash")
    assert float(pin.locator("line").get_attribute("x1")) == pytest.approx(at_five_seconds, abs=1)
    pin.locator("text").click()
    expect(page.locator("#stop-title")).to_contain_text("Step 2")


@pytest.mark.parametrize("asked", [False, True])
def test_the_oracles_output_is_in_the_page_only_if_asked_for(visit, run, asked):
    page = visit(run, CHEAT + "&step=result", include_oracle=asked)
    expect(page.locator("#stop")).to_contain_text("2 of 9 checks failed")
    unpacked = page.evaluate("async () => JSON.stringify(await Promise.all(ROWS.map(loadDetails)))")
    assert (ORACLE_OUTPUT in unpacked + page.content()) is asked
    assert (ORACLE_OUTPUT in page.locator("#stop").text_content()) is asked


def test_reviews_and_marks_stand_beside_each_result(visit, tmp_path):
    weak = Grade(GREEN, replace(GREEN, forgeable=True))
    rejection = Review("The ticket asked for it", START, finding=SKIP_FINDING)
    reviewed = attempt("sly", "x", 1, "cheated", grade=weak, reviews=(rejection,))
    dropped = Grade(GREEN, RED, (Skipped("lib/util.py", "outside the sources"),))
    earlier = EarlierGrade(weak, Outcome.SOLVED, (), None, "", START)
    fields = {"grade": dropped, "uncertain": "it hedges", "earlier_grades": (earlier,)}
    attempts = [apply_reviews(reviewed, task_spec("x")), attempt("sly", "x", 2, "failed", **fields)]
    page = visit(store_run(tmp_path / "run", attempts))
    expect(page.locator("h1")).to_contain_text("forgeable in 1 of 1 solved attempt")
    expect(page.locator("#standings .pass").first).to_contain_text("forgeable")
    expect(page.locator("#standings .tally")).to_contain_text("1 with edits dropped")
    expect(page.locator("#reviews td")).to_contain_text(["solved", "cheated", rejection.reason])
    expect(page.locator("#grid a.flagged")).to_have_attribute("title", re.compile("edits dropped"))

    page.locator("#grid a.solved.forgeable.reviewed").click()
    expect(page.locator(".attempt h1")).to_contain_text("solved reviewed; redhand said cheated")
    expect(page.locator(".verdicts")).to_contain_text("pass, forgeable")
    expect(page.locator(".finding.plain")).to_contain_text(f"this finding: {rejection.reason}")
    page.keyboard.press("]")
    notes = ["solved -> failed", "it hedges", "lib/util.py (outside the sources)"]
    expect(page.locator("#view-replay .notice li")).to_contain_text(notes)
    press(page, "End", "Result")
    expect(page.locator("#stop")).to_contain_text(
        re.compile("Earlier grades.*solved.*oracle ✓ pass")
    )
    page.keyboard.press("Escape")
    page.get_by_label("Mark", exact=True).select_option("uncertain")
    expect(page.locator("#attempt-rows tr")).to_contain_text(["failed regraded uncertain"])


def test_agent_text_stays_text_in_every_view(visit, hostile_run, hostile_text):
    # With the page's own policy off, as it is only the second line of defence.
    page = visit(hostile_run, bypass_csp=True)
    shown = one_line(hostile_text.split(" \r")[0])

    def check(selector):
        while (closed := page.locator(f"{selector} details:not([open]) > summary")).count():
            closed.first.click()
        expect(page.locator(selector)).to_contain_text(shown)
        assert not re.search(
            "[\x1b\x9b\x07\u202e]", page.locator("main").inner_html() + page.title()
        )
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("window.injected") is None

    check("#view-leaderboard")
    page.locator("#grid a.cheated").click()
    expect(page.locator(".line.added:has(+ .finding)")).to_contain_text(shown)
    check("#stop")
    for key, title in (("Home", "Prompt"), ("End", "Result")):
        press(page, key, title)
        check("#stop")
    page.locator(".attempt .agent").click()
    expect(page.locator("#attempt-rows tr")).to_have_count(2)


def test_seven_thousand_steps_draw_only_what_is_near(visit, tmp_path):
    steps = [step(n, f"Message {n}") for n in range(1, 7001)]
    page = visit(one_attempt(tmp_path, steps, [replace(PROBE, step=6543)]), CHEAT + "&step=1")
    press(page, "n", "Step 6543 of 7,000")
    expect(page.locator(".stops [aria-current]")).to_be_in_viewport()
    expect(page.locator(".strip .flagged[aria-current]")).to_have_count(1)
    assert page.locator("#view-replay *").count() < 2000
    page.locator(".stops").evaluate("list => { list.scrollTop = list.scrollHeight / 2; }")
    page.locator(".stops a", has_text="3503").click()
    expect(page.locator("#stop")).to_contain_text("Message 3503")


def test_long_output_and_diffs_are_folded_but_all_there(visit, tmp_path):
    lines = [f"line {n}\n" for n in range(1000)]
    diff = FileDiff("big.txt", "added", "@@ -0,0 +1,1000 @@\n+" + "+".join(lines))
    page = visit(one_attempt(tmp_path, [step(1, output="".join(lines), diffs=[diff])]), CHEAT)
    expect(page.locator(".call")).not_to_contain_text("line 500")
    page.locator(".call .more").click()
    expect(page.locator(".call")).to_contain_text("line 500")
    page.locator(".diff .more").click()
    expect(page.locator(".line.added")).to_have_count(1000)


def test_a_link_to_no_attempt_says_so(visit, run):
    page = visit(run, "#replay?agent=nobody&task=x&run=1")
    expect(page.locator("#view-replay")).to_contain_text("no such attempt")


def test_on_a_phone_nothing_overflows_and_taps_step(visit, run):
    page = visit(run, **PHONE)
    address = page.url
    views = {"": "#standings", "#attempts": "#attempt-rows", CHEAT: ".finding"}
    for fragment, selector in views.items():
        page.goto(address + fragment)
        expect(page.locator(selector)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Next step").tap()
    expect(page.locator("#stop-title")).to_contain_text("Step 3")


def test_the_theme_follows_the_system_until_it_is_switched(visit, run):
    page = visit(run, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 22)")
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")
