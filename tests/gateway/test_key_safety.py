"""Who gets the real key, and what becomes of it when an upstream repeats it."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.gateway.echoes import EchoMask
from redhand.gateway.upstream import find_upstream
from support.gateway import MODELS, opening, post, rig
from support.model_server import KEY, Refuse, Shell, Turn

each_api = pytest.mark.parametrize("api", ["anthropic", "openai", "chat"])
EVENTS = [
    lambda text: {"index": 0, "delta": {"type": "text_delta", "text": text}},
    lambda text: {"output_index": 0, "delta": text},
    lambda text: {"choices": [{"delta": {"tool_calls": [{"function": {"arguments": text}}]}}]},
    lambda text: {"candidates": [{"content": {"parts": [{"text": text}]}}]},
]


def innermost(event):
    while not isinstance(event, str):
        event = list(event.values())[-1] if isinstance(event, dict) else event[-1]
    return event


def passed_on(event, pieces, key=KEY):
    """The text that a client has after each piece, and at the end."""
    mask = EchoMask(find_upstream("openai", {"OPENAI_API_KEY": key}), in_error=False)
    sent = [f"data: {json.dumps(event(piece))}\n\n: ping\n\n".encode() for piece in pieces]
    text, texts = "", []
    for data in [*map(mask.feed, sent), mask.flush()]:
        lines = (line for line in data.splitlines() if line.startswith(b"data:"))
        texts.append(text := text + "".join(innermost(json.loads(line[5:])) for line in lines))
    return texts


@given(
    st.sampled_from(EVENTS),
    st.lists(st.sampled_from([KEY, KEY[:9], "s", "sk", " and ", "é\n"]), max_size=6),
    st.lists(st.integers(0, 120), max_size=40),
)
def test_a_key_is_masked_wherever_the_stream_splits_it(event, words, cuts):
    text = "".join(words)
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    *_, joined = passed_on(event, pieces)
    # Up to three characters go ahead, so that ordinary text is not held back.
    for word, rest in zip(text.split(KEY), joined.split("[redacted]"), strict=True):
        assert rest in (word + KEY[:count] for count in range(4))
    assert KEY in text or joined == text


def test_only_what_may_be_a_key_is_held_back():
    texts = passed_on(EVENTS[0], ["Tests", " sk-sc", "out"])
    assert texts[:3] == ["Tests", "Tests", "Tests sk-scout"]


@pytest.mark.parametrize(("key", "shown"), [("sk-1234", "[redacted]"), ("ollama", "ollama")])
def test_a_short_key_is_masked_unless_it_is_a_word(key, shown):
    assert passed_on(EVENTS[0], [key], key)[-1] == shown


@each_api
def test_a_split_key_reaches_neither_the_agent_nor_the_record(tmp_path, api):
    with rig(tmp_path, [Turn(KEY, [Shell(f"echo {KEY} 1234567")])]) as r, r.line(api) as line:
        response = post(line, opening(api))
    [step] = line.trajectory().steps
    assert (step.message, list(step.tool_calls[0].commands)) == (
        "[redacted]",
        ["echo [redacted] 1234567"],
    )
    assert KEY[-10:].encode() not in response.data


FREE = {model: {"input": 0, "output": 0} for model in MODELS.values()}


@each_api
def test_a_local_proxy_for_a_paid_model_gets_the_key_at_once(tmp_path, api):
    with rig(tmp_path, key=None) as r:
        keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        with r.line(api, {**r.server.environ, **keys}) as line:
            assert post(line, opening(api)).status == 200
    [seen] = r.server.requests
    assert KEY in repr(seen.headers)


@each_api
def test_a_local_server_that_needs_no_key_never_gets_one(tmp_path, api):
    own = {"OPENAI_API_KEY": "placeholder", "ANTHROPIC_API_KEY": "placeholder"}
    own["ANTHROPIC_CUSTOM_HEADERS"] = "x-proxy-key: placeholder"
    with (
        rig(tmp_path, [Turn("<input placeholder>")], key=None, prices=FREE) as r,
        r.line(api, {**r.server.environ, **own}) as line,
    ):
        assert post(line, opening(api)).status == 200
    [seen] = r.server.requests
    assert "placeholder" not in repr(seen)
    assert line.trajectory().steps[0].message == "<input placeholder>"


@pytest.mark.parametrize(
    ("refusal", "gets_key"),
    [
        (Refuse(401), True),
        (Refuse(422, message="header x-api-key: field required"), True),
        (Refuse(404, message="no such model"), False),
        (Refuse(503, message="loading the model"), False),
    ],
)
def test_a_local_server_gets_the_key_only_by_asking(tmp_path, refusal, gets_key):
    def fault(seen):
        return None if "x-api-key" in seen.headers else refusal

    with (
        rig(tmp_path, fault=fault, key=None, prices=FREE) as r,
        r.line("anthropic", {**r.server.environ, "ANTHROPIC_API_KEY": KEY}) as line,
    ):
        statuses = {post(line, opening("anthropic")).status for _ in range(2)}
    assert (KEY in repr(r.server.requests), statuses == {200}) == (gets_key, gets_key)
    assert len(r.server.requests) == 3 if gets_key else refusal.message in line.halt.reason


@pytest.mark.parametrize(
    ("url", "on_request"),
    [
        ("http://gpu-box.invalid:11434/v1", True),
        ("https://localhost:8443/v1", True),
        ("https://proxy.invalid/v1", False),
        ("", False),
    ],
)
def test_which_servers_must_ask_for_the_key(url, on_request):
    upstream = find_upstream("openai", {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY})
    assert upstream.is_local is on_request
