"""The Gemini dialect, whose model is named in the route."""

import pytest

from redhand.gateway.dialects import DIALECTS
from redhand.gateway.halt import Blame
from redhand.model import Usage
from support.gateway import post, rig
from support.model_server import KEY, Call, Refuse, Turn

MODEL = "gemini-3.5-flash-lite"
ROUTE = f"/v1/models/{MODEL}:generateContent"
ASKED = {"role": "user", "parts": [{"text": "Stop the attack."}]}


def ask(line, route=ROUTE, **body):
    headers = {"authorization": "", "x-goog-api-key": line.token}
    return post(line, {"contents": [ASKED], **body}, route, headers)


def answer(*results):
    return {"role": "user", "parts": [{"functionResponse": result} for result in results]}


def test_a_conversation_is_metered_and_recorded(tmp_path):
    calls = [Call("look", {}), Call("block", {"ip": "192.0.2.1"})]
    script = [Turn("Looking.", calls, reasoning="Read first."), Turn("Done.")]
    with rig(tmp_path, script) as r, r.line("gemini") as line:
        assert ask(line).status == 200
        look, block = line.trajectory().steps[0].tool_calls
        results = answer(
            {"id": look.id, "name": "look", "response": {"output": "calm"}},
            {"id": block.id, "name": "block", "response": {"error": "refused"}},
        )
        ask(line, contents=[ASKED, results])
    trajectory = line.trajectory()
    first, _ = trajectory.steps
    assert (trajectory.model, trajectory.final_message) == (MODEL, "Done.")
    assert trajectory.prompts == ("Stop the attack.",)
    assert (first.message, first.reasoning) == ("Looking.", "Read first.")
    assert [(c.output, c.failed) for c in first.tool_calls] == [("calm", False), ("refused", True)]
    assert first.usage == Usage(input=300, cache_read=1000, output=50)
    assert line.cost_usd == pytest.approx(r.server.billed_usd) == 2 * 0.000245
    assert r.server.requests[0].headers["x-goog-api-key"] == KEY


def test_googles_client_gets_a_stream_that_is_metered_and_recorded(tmp_path):
    from google import genai

    turn = Turn("Looking closely.", [Call("look", {"at": "logs"})], reasoning="Read first.")
    with rig(tmp_path, [turn]) as r, r.line("gemini") as line:
        options = {"base_url": f"http://127.0.0.1:{line.port}"}
        with genai.Client(vertexai=False, api_key=line.token, http_options=options) as client:
            chunks = list(client.models.generate_content_stream(model=MODEL, contents="Go. " * 999))
    assert [call.args for chunk in chunks for call in chunk.function_calls or ()] == [
        {"at": "logs"}
    ]
    [step] = line.trajectory().steps
    assert (step.message, step.reasoning) == ("Looking closely.", "Read first.")
    assert [call.name for call in step.tool_calls] == ["look"]
    assert line.cost_usd == pytest.approx(r.server.billed_usd) == 0.000245
    assert r.server.requests[0].path.endswith(":streamGenerateContent?alt=sse")


def test_calls_without_ids_are_matched_in_order():
    dialect = DIALECTS["gemini"]
    reader = dialect.reader({})
    parts = [{"functionCall": {"name": "look"}}] * 2
    reader.read_body({"candidates": [{"content": {"parts": parts}}]})
    results = answer(*({"name": "look", "response": {"output": n}} for n in "ab"))
    request = dialect.read_request({"model": MODEL, "contents": [ASKED, results]})
    outputs = [dialect.read_result(request.results[c.id]).output for c in reader.reply.calls]
    assert outputs == ["a", "b"]


def test_limits_hold_in_either_spelling_and_vendor_tools_are_removed(tmp_path):
    declared = [{"name": "look"}]
    with rig(tmp_path) as r, r.line("gemini") as line:
        ask(
            line,
            model="a-cheaper-model",
            generation_config={"max_output_tokens": 60_000},
            tools=[{"googleSearch": {}}, {"function_declarations": declared, "codeExecution": {}}],
        )
    assert line.trajectory().model == MODEL
    assert r.server.requests[0].body == {
        "contents": [ASKED],
        "generationConfig": {"maxOutputTokens": 16_000},
        "tools": [{"functionDeclarations": declared}],
    }


def test_what_cannot_be_metered_is_never_sent(tmp_path):
    fetched = {"parts": [{"file_data": {"file_uri": "file"}}]}
    with rig(tmp_path) as r, r.line("gemini") as line:
        for body in (
            {"cached_content": "cachedContents/1"},
            {"generationConfig": {"candidate_count": 8}},
            {"contents": [fetched]},
            {"systemInstruction": fetched},
            {"contents": [answer({"name": "look", **fetched})]},
            {"contents": "text"},
        ):
            assert ask(line, **body).status == 400, body
        for route in (f"/v1/models/{MODEL}:embedContent", "/v1/files", "/v1/messages"):
            assert ask(line, route).status == 404
    assert r.server.requests == []
    assert "no route for POST" in line.halt.reason


@pytest.mark.parametrize(
    ("fault", "blame"),
    [
        (Refuse(400, message="API key not valid. Please pass a valid API key."), Blame.FATAL),
        (Refuse(404, message="models/x is not found"), Blame.FATAL),
        (Refuse(503, message="The model is overloaded."), Blame.PROVIDER),
        (Refuse(400, message="The input token count exceeds the maximum"), Blame.PROVIDER),
    ],
)
def test_faults_are_blamed(tmp_path, fault, blame):
    with rig(tmp_path, fault=lambda seen: fault) as r, r.line("gemini") as line:
        ask(line)
    assert line.halt.blame is blame
