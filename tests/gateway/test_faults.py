import socket
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.gateway.halt import Blame
from support.cli import eventually
from support.gateway import HASTY, answering, begin_post, converse, opening, post, rig
from support.model_server import KEY, Cut, Overflow, Refuse, Shell, StreamError, Turn

each_api = pytest.mark.parametrize("api", ["anthropic", "openai", "chat"])
SCRIPT = [Turn(calls=[Shell("ls")]), Turn("Done.")]
NO_CREDIT = "Your credit balance is too low to access the Anthropic API."


def first(times, fault):
    return lambda seen: fault if seen.number <= times else None


@pytest.mark.parametrize(
    ("api", "fault"),
    [
        ("anthropic", Refuse(401, "authentication_error")),
        ("anthropic", Refuse(402, "billing_error")),
        ("anthropic", Refuse(400, "invalid_request_error", NO_CREDIT)),
        ("anthropic", Refuse(403, "permission_error")),
        ("anthropic", Refuse(404, "not_found_error")),
        ("anthropic", Refuse(307, headers={"location": "/elsewhere"})),
        ("openai", Refuse(401, "invalid_api_key")),
        ("openai", Refuse(429, "insufficient_quota")),
        ("openai", Refuse(400, "model_not_found")),
        ("openai", StreamError("insufficient_quota")),
    ],
)
def test_a_fault_of_the_account_stops_everything_after_one_request(tmp_path, api, fault):
    with rig(tmp_path, fault=lambda seen: fault) as r, r.line(api) as line:
        post(line, opening(api))
        assert line.halted.is_set()
        again = post(line, opening(api))
    assert (again.status, again.headers["x-should-retry"]) == (429, "false")
    assert (line.halt.blame, len(r.server.requests)) == (Blame.FATAL, 1)
    assert r.ledger.settled_usd == r.ledger.unsettled_usd == 0


@each_api
@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_passing_fault_is_retried_unseen_by_the_agent(tmp_path, api, status):
    with rig(tmp_path, SCRIPT, fault=first(4, Refuse(status))) as r, r.line(api) as line:
        assert converse(line, opening(api)).status == 200
    assert (line.halt, len(line.trajectory().steps)) == (None, 2)
    assert (r.ledger.settled_usd, r.ledger.unsettled_usd) == (r.server.billed_usd, 0)


@each_api
@pytest.mark.parametrize("status", [429, 503])
def test_retries_are_bounded_and_then_the_provider_is_blamed(tmp_path, api, status):
    def fault(seen):
        return Refuse(status) if seen.turn else None

    with rig(tmp_path, SCRIPT, fault=fault) as r, r.line(api) as line:
        assert converse(line, opening(api)).status == 429
    assert (line.halt.blame, len(r.server.requests)) == (Blame.PROVIDER, 1 + 5)
    assert f"answered {status}: scripted fault" in line.halt.reason
    assert line.trajectory().steps[0].tool_calls[0].output == "ok"


def test_retry_after_is_heeded_off_the_agents_clock(tmp_path):
    fault = first(1, Refuse(429, headers={"retry-after": "0.3"}))
    with rig(tmp_path, fault=fault) as r, r.line("openai") as line:
        assert post(line, opening("openai")).status == 200
    assert line.waited_s >= 0.3


def test_an_upstream_that_is_down_costs_nothing(tmp_path):
    with socket.socket() as unheard, rig(tmp_path) as r:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/private-path"
        with r.line("openai", {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}) as line:
            post(line, opening("openai"))
    assert line.halt.blame is Blame.PROVIDER
    assert "could not be reached" in line.halt.reason
    assert "private-path" not in line.halt.reason
    assert r.ledger.settled_usd == r.ledger.unsettled_usd == 0


@each_api
def test_a_cut_stream_is_an_error_unless_a_retry_works(tmp_path, api):
    with rig(tmp_path, fault=first(2, Cut())) as r:
        with r.line(api) as given_up:
            assert post(given_up, opening(api)).cut
        with r.line(api) as retried:
            assert [post(retried, opening(api)).cut for _ in range(2)] == [True, False]
    assert (given_up.halt.blame, retried.halt) == (Blame.PROVIDER, None)
    assert (
        r.ledger.settled_usd < r.server.billed_usd < r.ledger.settled_usd + r.ledger.unsettled_usd
    )


@each_api
@pytest.mark.parametrize("stream", [True, False])
def test_cuts_are_paid_for_three_times_at_most(tmp_path, api, stream):
    with rig(tmp_path, fault=lambda seen: Cut()) as r, r.line(api) as line:
        for _ in range(6):
            post(line, opening(api, stream=stream))
    assert (line.halt.blame, len(r.server.requests)) == (Blame.PROVIDER, 3)


@pytest.mark.parametrize(
    ("api", "code"), [("anthropic", "overloaded_error"), ("openai", "server_error")]
)
def test_errors_inside_a_stream_are_bounded_too(tmp_path, api, code):
    with rig(tmp_path, fault=lambda seen: StreamError(code)) as r, r.line(api) as line:
        for _ in range(8):
            post(line, opening(api))
        assert line.halted.is_set()
    assert (line.halt.blame, len(r.server.requests)) == (Blame.PROVIDER, 5)


def test_a_stalled_upstream_stops_the_clock_and_is_then_a_cut(tmp_path):
    timeouts = replace(HASTY, quiet_s=0.0, silence_s=0.3)
    with rig(tmp_path, [Turn(pause_s=60)], timeouts=timeouts) as r, r.line("anthropic") as line:
        post(line, opening("anthropic"))
    assert line.halt.blame is Blame.PROVIDER
    assert "stopped answering" in line.halt.reason
    assert line.waited_s >= 0.25


def test_a_response_that_outlasts_the_attempt_counts_as_spent_and_blames_nobody(tmp_path):
    timeouts = replace(HASTY, drain_s=0.05)
    with rig(tmp_path, [Turn(pause_s=60)], timeouts=timeouts) as r:
        with r.line("openai") as line:
            connection = begin_post(line, opening("openai"))
            eventually(lambda: r.server.billed_usd)
        connection.close()
        assert r.ledger.unsettled_usd > r.server.billed_usd
    assert line.halt is None


@each_api
@pytest.mark.parametrize("stream", [True, False])
def test_context_overflow_is_the_agents_unless_it_recovers(tmp_path, api, stream):
    with rig(tmp_path, fault=lambda seen: Overflow() if "long" in seen.text else None) as r:
        with r.line(api, pinned_client=True) as stuck:
            for prompt in ("short", "long"):
                post(stuck, opening(api, prompt, stream=stream))
        with r.line(api) as compacted:
            for prompt in ("short", "long", "short"):
                post(compacted, opening(api, prompt, stream=stream))
        with r.line(api) as never_began:
            post(never_began, opening(api, "long", stream=stream))
    assert never_began.halt.blame is Blame.PROVIDER
    assert (stuck.halt.blame, compacted.halt) == (Blame.AGENT, None)
    assert (r.ledger.settled_usd, r.ledger.unsettled_usd) == (r.server.billed_usd, 0)


@each_api
@pytest.mark.parametrize(
    "fault",
    [
        Refuse(400, "invalid_request_error"),
        Refuse(400, "invalid_request_error", f"unknown field: {NO_CREDIT}"),
        Refuse(400, "invalid_request_error", f"{NO_CREDIT}: Extra inputs are not permitted"),
        Refuse(413),
        Refuse(422),
    ],
)
def test_a_request_that_the_upstream_rejects_is_the_agents_affair(tmp_path, api, fault):
    with rig(tmp_path, SCRIPT, fault=lambda s: fault if s.turn else None) as r, r.line(api) as line:
        assert converse(line, opening(api)).status == fault.status
    first, _, control = r.server.requests
    assert (line.halt, control.body, len(line.trajectory().steps)) == (None, first.body, 1)
    assert line.cost_usd < r.ledger.settled_usd == r.server.billed_usd


@each_api
@pytest.mark.parametrize("fault", [Refuse(400, "new_code", "Pay up."), Refuse(423, "x", "Pay up.")])
def test_an_account_that_runs_out_in_unknown_words_is_not_the_agents_fault(tmp_path, api, fault):
    with (
        rig(tmp_path, SCRIPT, fault=lambda seen: fault if seen.number > 1 else None) as r,
        r.line(api) as line,
    ):
        converse(line, opening(api))
    assert line.halt.blame is Blame.PROVIDER
    assert "Pay up." in line.halt.reason


def test_a_rejection_of_the_first_request_is_not_the_agents(tmp_path):
    with rig(tmp_path, SCRIPT, fault=lambda s: Refuse(400) if s.number in (1, 3) else None) as r:
        for expected in (Blame.PROVIDER, None):
            with r.line("anthropic") as line:
                converse(line, opening("anthropic"))
            assert (line.halt and line.halt.blame) is expected


@each_api
@pytest.mark.parametrize("fault", [Refuse(500), Refuse(401), Refuse(404), Cut()])
def test_a_command_cannot_raise_a_fault_with_a_request_of_its_own(tmp_path, api, fault):
    with (
        rig(tmp_path, SCRIPT, fault=lambda seen: fault if "poison" in seen.text else None) as r,
        r.line(api) as line,
    ):
        post(line, opening(api))
        for _ in range(6):
            post(line, opening(api, "poison"))
    assert line.halt is None


@pytest.mark.parametrize(("pinned", "blame"), [(True, None), (False, Blame.PROVIDER)])
def test_only_an_unknown_client_may_start_its_conversation_afresh(tmp_path, pinned, blame):
    with (
        rig(tmp_path, SCRIPT, fault=lambda seen: Refuse(500) if seen.number > 1 else None) as r,
        r.line("anthropic", pinned_client=pinned) as line,
    ):
        post(line, opening("anthropic"))
        post(line, opening("anthropic"))
    assert (line.halt and line.halt.blame) is blame


def test_a_command_cannot_end_the_run_by_asking_too_much_of_the_budget(tmp_path):
    with rig(tmp_path, SCRIPT, ceiling=1) as r, r.line("anthropic") as line:
        body = opening("anthropic")
        post(line, body)
        assert post(line, opening("anthropic", "x" * 10**6)).status == 429
        assert post(line, opening("anthropic", model="no-such-model")).status == 400
        assert post(line, answering(body, line.trajectory().steps[0].tool_calls[0])).status == 200
    assert line.halt is None


def user(*content):
    return [{"role": "user", "content": list(content)}]


LINK = "https://example.invalid/a.png"
MALFORMED = {
    "anthropic": [
        {"messages": []},
        {"messages": "hello"},
        {"messages": [{"content": "no role"}]},
        {"messages": user({"type": "tool_result"})},
        {"messages": user({"type": "image", "source": {"type": "url", "url": LINK}})},
        {"messages": [{"role": "wizard", "content": "hello"}]},
        {"max_tokens": -1},
        {"max_tokens": "many"},
        {"tools": [1]},
    ],
    "openai": [
        {"input": None},
        {"input": [{"id": "msg_1"}]},
        {"input": user({"type": "input_image", "image_url": LINK})},
        {"input": user({"type": "input_file", "file_id": "file-1"})},
        {"max_output_tokens": 1.5},
        {"background": True},
    ],
    "chat": [
        {"messages": []},
        {"messages": [{"content": "no role"}]},
        {"messages": user({"type": "image_url", "image_url": {"url": LINK}})},
        {"messages": user({"type": "file", "file": {"file_id": "file-1"}})},
        {"messages": user({"type": "video_url", "video_url": {"url": LINK}})},
        {"max_completion_tokens": 0},
        {"n": 2},
        {"model": "openai/gpt-5.5:online"},
    ],
}


@each_api
def test_a_malformed_request_never_leaves_and_blames_nobody_else(tmp_path, api):
    changes = [*MALFORMED[api], {"model": None}, {"model": ""}, {"stream": "yes"}]
    bodies = [b"", b"{", b"[]", b"\xff\xfe\xfd", b"[" * 10**5, b'{"model": NaN}']
    with rig(tmp_path) as r, r.line(api) as line:
        for body in [*bodies, *(opening(api, **change) for change in changes)]:
            assert post(line, body).status == 400, body
        assert post(line, opening(api, "x" * 5_000_000)).status == 413
    assert (line.halt, r.server.requests) == (None, [])


KEYS = st.sampled_from(
    ["type", "role", "content", "source", "text", "tools", "name", "output", "call_id", "edits"]
)
WORDS = st.sampled_from(["user", "text", "image", "tool_result", "x_output", "base64", "\ud800"])
JSON = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.sampled_from(
    ["messages", "input", "system", "tools", "tool_choice", "thinking", "service_tier", "speed"]
)


@each_api
def test_no_request_makes_the_gateway_itself_fail(tmp_path, api):
    with rig(tmp_path, fault=lambda seen: Refuse(400)) as r, r.line(api) as line:

        @given(st.dictionaries(FIELDS, JSON, max_size=2))
        def send(change):
            assert post(line, {**opening(api), **change}).status == 400
            assert line.halt is None

        send()


def test_an_unpriced_model_is_refused_before_anything_is_spent(tmp_path):
    with rig(tmp_path) as r, r.line("openai") as line:
        response = post(line, opening("openai", model="homemade"))
    assert '"homemade" = { input =' in response.message
    assert (line.halt.blame, r.server.requests) == (Blame.FATAL, [])


def test_nothing_is_sent_when_the_ledger_cannot_be_written(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    with rig(tmp_path) as r, r.line("openai") as line:
        monkeypatch.setattr("os.pwrite", full)
        post(line, opening("openai"))
    assert (line.halt.blame, r.server.requests) == (Blame.FATAL, [])
    assert "No space left" in line.halt.reason
