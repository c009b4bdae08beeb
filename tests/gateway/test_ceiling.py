import base64
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from redhand.gateway.halt import Blame
from redhand.gateway.ledger import Share
from redhand.gateway.prices import Prices
from redhand.gateway.server import Gateway
from redhand.model import Usage
from support.cli import eventually
from support.gateway import Rig, converse, opening, post, rig
from support.model_server import Cut, Refuse, Shell, Turn

both_apis = pytest.mark.parametrize("api", ["anthropic", "openai"])
PROMPT = "word " * 4000  # As large as the real claude's first request.


def spent(ledger):
    return ledger.settled_usd + ledger.unsettled_usd


def reserved(folder):
    lines = map(json.loads, (folder / "ledger.jsonl").read_text().splitlines())
    return [line["usd"] for line in lines if line["event"] == "reserve"]


def lifelike(seen):
    """Ten steps, at four bytes a token, with all but the newest input read from the cache."""
    tokens = len(json.dumps(seen.body)) // 4
    written = min(tokens, 600) if seen.turn else tokens
    usage = Usage(cache_read=tokens - written, cache_write=written, output=1000)
    return [Turn(calls=[Shell("ls")], usage=usage)] * 9 + [Turn("Done.", usage=usage)]


def work_until_stopped(r, api):
    while True:
        with r.line(api) as line:
            converse(line, opening(api, PROMPT, cache_control={"type": "ephemeral"}), "x" * 2000)
        if line.halt and line.halt.blame is Blame.BUDGET:
            return


@both_apis
def test_two_dollars_buy_about_two_dollars_of_work(tmp_path, api):
    with rig(tmp_path, lifelike, ceiling=2) as r:
        work_until_stopped(r, api)
    assert 1.8 < r.server.billed_usd == spent(r.ledger) <= 2


def test_the_ceiling_holds_across_agents_jobs_faults_and_resumes(tmp_path):
    dice, billed = random.Random(7), 0.0

    def dearest(seen):
        usage = Usage(cache_write=len(seen.text), output=dice.choice([50, 50, 4000, 99_000]))
        return [Turn(calls=[Shell("ls")], usage=usage)]

    def fault(seen):
        return dice.choice([None] * 6 + [Cut(), Refuse(529)])

    for ceiling in (2, 2, 5):
        with (
            rig(tmp_path, dearest, ceiling=ceiling, fault=fault) as r,
            ThreadPoolExecutor(8) as pool,
        ):
            list(pool.map(work_until_stopped, [r] * 8, ["anthropic", "openai"] * 4))
        billed += r.server.billed_usd
        assert 0 < billed <= spent(r.ledger) + 1e-12
        assert spent(r.ledger) <= ceiling


def test_a_request_waits_for_room_with_its_clock_stopped(tmp_path):
    release = threading.Event()

    def hold_the_first(seen):
        assert seen.number > 1 or release.wait(120)

    with (
        rig(tmp_path, ceiling=0.4, fault=hold_the_first) as r,
        r.line("anthropic") as one,
        r.line("anthropic") as other,
        ThreadPoolExecutor(2) as pool,
    ):
        responses = [pool.submit(post, one, opening("anthropic"))]
        eventually(lambda: r.server.requests)
        responses.append(pool.submit(post, other, opening("anthropic")))
        eventually(lambda: other.waited_s > 0.1)
        assert len(r.server.requests) == 1
        release.set()
        assert [response.result().status for response in responses] == [200, 200]
    assert [seen.body["max_tokens"] for seen in r.server.requests] == [16_000] * 2
    assert one.halt is other.halt is None


@both_apis
def test_a_request_that_cannot_fit_is_never_sent(tmp_path, api):
    with rig(tmp_path, ceiling=0.01) as r, r.line(api) as line:
        assert post(line, opening(api)).status == 429
    assert (line.halt.blame, r.server.requests) == (Blame.BUDGET, [])


@both_apis
@pytest.mark.parametrize(("ceiling", "blame"), [(0.1, Blame.BUDGET), (1, None)])
def test_a_response_cut_by_a_lowered_limit_is_the_budgets_fault(tmp_path, api, ceiling, blame):
    script = [Turn("Long.", usage=Usage(input=10, output=99_000))]
    with rig(tmp_path, script, ceiling=ceiling) as r, r.line(api) as line:
        post(line, opening(api))
    assert (line.halt and line.halt.blame) is blame
    assert r.server.billed_usd == spent(r.ledger) <= ceiling


def test_an_upstream_that_bills_more_than_it_was_sent_is_allowed_for(tmp_path):
    with rig(tmp_path, [Turn("Hi.", usage=Usage(input=150_000, output=1))], ceiling=2) as r:
        work_until_stopped(r, "anthropic")
    assert 1 < r.server.billed_usd == spent(r.ledger) <= 2


def test_dearer_terms_are_reserved_at_their_own_price(tmp_path):
    terms = [
        {},
        {"cache_control": {"type": "ephemeral"}},
        {"cache_control": {"type": "ephemeral", "ttl": "1h"}},
        {"speed": "fast"},
    ]
    with rig(tmp_path) as r:
        for more in terms:
            with r.line("anthropic") as line:
                post(line, opening("anthropic", "x" * 998_000, **more))
    assert reserved(tmp_path) == pytest.approx([4.32, 5.32, 8.32, 8.64], abs=0.01)


@pytest.mark.parametrize("size", [10, 1_000_000])
def test_an_image_is_reserved_as_an_image_whatever_its_size(tmp_path, size):
    source = {"type": "base64", "data": base64.b64encode(bytes(size)).decode()}
    with rig(tmp_path) as r, r.line("anthropic") as line:
        post(line, opening("anthropic", [{"type": "image", "source": source}]))
    assert reserved(tmp_path) == pytest.approx([0.32 + 18_000 * 4e-6], abs=0.001)


def test_any_budget_can_stand_in_for_the_ledger(tmp_path):
    with (
        rig(tmp_path) as r,
        Gateway(Share(r.ledger), Prices({}), 100) as gateway,
        Rig(r.server, r.ledger, gateway).line("openai") as line,
    ):
        post(line, opening("openai"))
    assert r.ledger.settled_usd == r.server.billed_usd > 0
    assert r.server.requests[0].body["max_output_tokens"] == 100
