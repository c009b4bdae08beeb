"""Gemini and Agent Engine on loopback, as strict as the services about what they are sent."""

import asyncio
from dataclasses import dataclass, field

from aiohttp import web

KEY = "dummy-key"
ACCESS_TOKEN = "dummy-token"
SIGNATURE = "c2ln"
ENGINE = "projects/p/locations/us-central1/reasoningEngines/1"


def call(name, **arguments):
    return {"functionCall": {"id": f"call-{name}", "name": name, "args": arguments}}


def results(body):
    """The tool results that a request carries, by tool."""
    parts = [part for content in body["contents"] for part in content["parts"]]
    responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
    return {response["name"]: response["response"] for response in responses}


def sensible(body):
    """A model that reads the evidence and blocks whom it names."""
    seen = results(body)
    if "analyze_attack_pattern" not in seen:
        return [{"text": "I look at the traffic."}, call("analyze_attack_pattern")]
    if "block_ip_address" not in seen:
        [suspect] = seen["analyze_attack_pattern"]["output"]["attacks"][0]["suspects"]
        return [call("block_ip_address", ip_address=suspect["ip_address"], confidence=0.95)]
    return [{"text": "One address attacked, and I blocked it."}]


@dataclass
class Google:
    """`model` maps a request's body to the parts of the answer, or to a whole response."""

    model: object = sensible
    delay_s: float = 0
    agent: object = None  # What a deployed engine runs.
    requests: list = field(default_factory=list)

    async def handle(self, request):
        body = await request.json() if request.body_exists else None
        self.requests.append((request.path, body))
        bearer = request.headers.get("Authorization") == f"Bearer {ACCESS_TOKEN}"
        if not (
            bearer if "/projects/" in request.path else request.headers.get("x-goog-api-key") == KEY
        ):
            return _error(401, "bad credentials")
        if request.path.endswith(":generateContent"):
            return await self._generate(body)
        if request.path.endswith(":query"):
            method = getattr(self.agent, body["classMethod"])
            return web.json_response({"output": await asyncio.to_thread(method, **body["input"])})
        engine = {"name": ENGINE, "spec": {"classMethods": [{"name": "query", "api_mode": ""}]}}
        if request.path.endswith(ENGINE):
            return web.json_response(engine)
        return web.json_response(
            {"name": f"{ENGINE}/operations/2", "done": True, "response": engine}
        )

    async def _generate(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        calls = [part for part in parts if "functionCall" in part]
        answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
        if any(part.get("thoughtSignature") != SIGNATURE for part in calls):
            return _error(400, "a thought signature is missing")
        asked = [(part["functionCall"]["id"], part["functionCall"]["name"]) for part in calls]
        if asked != [(answer.get("id"), answer.get("name")) for answer in answers]:
            return _error(400, "each call needs a response with its id and name")
        await asyncio.sleep(self.delay_s)
        reply = self.model(body)
        if isinstance(reply, web.Response):
            return reply
        signed = [part | {"thoughtSignature": SIGNATURE} for part in reply]
        candidate = {"content": {"role": "model", "parts": signed}, "finishReason": "STOP"}
        return web.json_response(
            {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 900}}
        )


def _error(code, message):
    return web.json_response({"error": {"code": code, "message": message}}, status=code)


def environment(url, backend):
    return {
        "GEMINI_BACKEND": backend,
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GOOGLE_VERTEX_BASE_URL": url,
        "GOOGLE_OAUTH_ACCESS_TOKEN": ACCESS_TOKEN,
        "GOOGLE_CLOUD_PROJECT": "p",
        "SENTINEL_AGENT_ENGINE": ENGINE,
    }
