"""A scripted model that speaks Anthropic's, OpenAI's and Google's APIs, on loopback.

    with ModelServer([Turn("Testing.", [Shell("pytest -q")]), Turn("Done.")]) as server:
        subprocess.run(["redhand", "run", ...], env={"PATH": ..., **server.environ})

It keeps no state for a conversation: the ids of its own calls, which come back in each request,
say which turn is next. So any number of attempts can share one server.
"""

import json
import re
import shlex
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex

from redhand.model import Usage
from support import model_wire

KEY = "sk-scripted-0123456789-never-in-a-sandbox"
USAGE = Usage(input=100, cache_read=1000, cache_write=200, output=50)
_ROUTES = r"/v1/(messages|responses|chat/completions|models/[^/]+:(g|streamG)enerateContent)"

# USD per million tokens of input, cache read, cache write and output. The server's own table, so
# that what it billed is independent of what redhand worked out.
PRICES = {
    "claude-opus-5-6": ("4", "0.2", "5", "20"),
    "claude-sonnet-5-6": ("2", "0.1", "2.5", "10"),
    "claude-sonnet-5-5": ("2", "0.1", "2.5", "10"),
    "gemini-3.5-flash-lite": ("0.3", "0.03", "0.3", "2.5"),
    "gpt-6.1-sol": ("2", "0.1", "2.5", "10"),
    "gpt-5.5": ("5", "0.5", "5", "30"),
}


@dataclass(frozen=True)
class Call:
    """Any tool by name. `arguments` is an object, or the text of a custom tool."""

    name: str
    arguments: object
    namespace: str | None = None


@dataclass(frozen=True)
class Shell:
    """A command, in whichever form the client takes one."""

    command: str


def write_file(path, text):
    """A command that leaves exactly `text` at `path`."""
    path = shlex.quote(path)
    return Shell(f'mkdir -p "$(dirname {path})" && printf %s {shlex.quote(text)} > {path}')


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple | list = ()  # A turn with no calls ends the conversation.
    reasoning: str = ""
    usage: Usage = USAGE  # Output past the request's limit is cut off there, as a vendor would.
    extra_events: tuple | list = ()
    pause_s: float = 0  # After the first event.
    model: str | None = None  # What the response calls it, if not as the request did.


@dataclass(frozen=True)
class Refuse:
    """An HTTP error. Not billed."""

    status: int
    code: str = "api_error"
    message: str = "scripted fault"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """The turn breaks off before its last events, and is billed in full."""


@dataclass(frozen=True)
class StreamError:
    """A 200 whose stream ends in an error. Not billed."""

    code: str
    message: str = "scripted fault"
    after_events: int = 0


@dataclass(frozen=True)
class Overflow:
    """The vendor's own way of saying that the context is full."""


@dataclass(frozen=True)
class Seen:
    """A request."""

    number: int  # From 1, over the server's life.
    path: str
    headers: dict
    body: dict

    @property
    def api(self):
        if "enerateContent" in self.path:
            return "gemini"
        if "/chat/" in self.path:
            return "chat"
        return "anthropic" if "/messages" in self.path else "openai"

    @property
    def model(self):
        return self.body.get("model") or re.search(r"/models/(.+):", self.path)[1]

    @property
    def output_limit(self):
        names = "max_tokens", "max_output_tokens", "max_completion_tokens"
        limit = next(filter(None, map(self.body.get, names)), None)
        return limit or self.body.get("generationConfig", {}).get("maxOutputTokens") or 128_000

    @property
    def text(self):
        """Every string in the body, for `in`."""
        return "\n".join(_strings(self.body))

    @property
    def turn(self):
        """How many turns this conversation has had."""
        return max((int(n) + 1 for n in re.findall(r"\bcall_turn(\d+)_", self.text)), default=0)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ModelServer:
    """`script` is a list of turns, or a function from a `Seen` to one; the last turn repeats.

    `fault` is a function from a `Seen` to a fault or None. Both may be replaced while it runs.
    With `key=None` it asks for no key. Otherwise a request that has none is refused and not kept.
    """

    def __init__(self, script=(), fault=lambda seen: None, key=KEY, tls=None):
        self.script = script or [Turn("Done.")]
        self.fault = fault
        self.key = key
        self.requests = []
        self._tls = tls
        self._billed = Decimal(0)
        self._lock = threading.Lock()

    def __enter__(self):
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.model = self
        if self._tls:
            self._http.socket = self._tls.wrap_socket(self._http.socket, server_side=True)
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self._http.server_port}"

    @property
    def environ(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": self.key,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": self.key,
        }

    @property
    def billed_usd(self):
        return float(self._billed)

    def see(self, path, headers, body):
        with self._lock:
            self.requests.append(Seen(len(self.requests) + 1, path, headers, body))
            return self.requests[-1]

    def bill(self, model, usage):
        counts = (usage.input, usage.cache_read, usage.cache_write, usage.output)
        rates = PRICES.get(model, ("0",) * 4)
        with self._lock:
            self._billed += sum(n * Decimal(r) for n, r in zip(counts, rates, strict=True)) / 10**6

    def next_turn(self, seen):
        turns = self.script(seen) if callable(self.script) else self.script
        return turns[min(seen.turn, len(turns) - 1)]


class _Http(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # Clients are killed on purpose.
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        model = self.server.model
        size = int(self.headers["content-length"])
        if len(data := self.rfile.read(size)) < size:
            return None
        headers = {name.lower(): value for name, value in self.headers.items()}
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        given = headers.get("x-api-key") or headers.get("x-goog-api-key") or bearer
        if model.key and not given:
            return self._refuse(Refuse(401, "authentication_error", "no key"))
        seen = model.see(self.path, headers, json.loads(data))
        if model.key not in (given, None):
            self._refuse(Refuse(401, "authentication_error", f"invalid key {given}"))
        elif "_tokens" in self.path:
            self._send_json(200, {"input_tokens": size // 4})
        elif not re.fullmatch(_ROUTES, self.path.partition("?")[0]):
            self._refuse(Refuse(404, "not_found_error", "no such route"))
        else:
            self._answer(model, seen, model.fault(seen))
        return None

    def _answer(self, model, seen, fault):
        wire = model_wire.APIS[seen.api]
        if isinstance(fault, Overflow):
            fault = _overflow(seen)
        if isinstance(fault, Refuse):
            return self._refuse(fault)
        if isinstance(fault, StreamError):
            begun = list(wire.events(wire.body(seen.model, Turn("Well,"), {}, False)))
            error = wire.error_event(fault.code, fault.message)
            return self._send_events([*begun[: fault.after_events], error])
        turn = model.next_turn(seen)
        if too_long := turn.usage.output > seen.output_limit:
            turn = replace(turn, calls=(), usage=replace(turn.usage, output=seen.output_limit))
        model.bill(seen.model, turn.usage)
        calls = {
            f"call_turn{seen.turn}_{token_hex(6)}": _concrete(call, seen) for call in turn.calls
        }
        body = wire.body(turn.model or seen.model, turn, calls, too_long)
        if not (seen.body.get("stream") or "alt=sse" in seen.path):
            time.sleep(turn.pause_s)
            return self._send_json(200, body, cut=isinstance(fault, Cut))
        if seen.api == "chat" and not seen.body.get("stream_options", {}).get("include_usage"):
            del body["usage"]
        first, *rest = wire.events(body)
        events = [first, *turn.extra_events, *rest]
        return self._send_events(events, turn.pause_s, cut=isinstance(fault, Cut))

    def _refuse(self, fault):
        error = {"type": fault.code, "code": fault.code, "message": fault.message}
        self._send_json(fault.status, {"type": "error", "error": error}, fault.headers)

    def _send_json(self, status, body, headers=None, cut=False):
        data = json.dumps(body).encode()
        self._begin(status, "application/json", {"content-length": len(data), **(headers or {})})
        self.wfile.write(data[: len(data) // 2] if cut else data)
        if cut:
            self._hang_up()

    def _send_events(self, events, pause_s=0, cut=False):
        self._begin(200, "text/event-stream", {"transfer-encoding": "chunked"})
        for number, event in enumerate(events[:2] if cut else events):
            data = _sent_as_event(event)
            # In two chunks, so that no reader gets away with taking a chunk for an event.
            whole = data.encode()
            halves = whole[: len(whole) // 2], whole[len(whole) // 2 :]
            self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(half), half) for half in halves))
            if number == 0 and pause_s:
                time.sleep(pause_s)
        if cut:
            self._hang_up()
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"content-type": content_type, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _hang_up(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_WR)


def _sent_as_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"


def _overflow(seen):
    if seen.api == "anthropic":
        return Refuse(400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000")
    said = ("context_length_exceeded", "Your input exceeds the context window of this model.")
    return StreamError(*said) if seen.body.get("stream") else Refuse(400, *said)


def _concrete(call, seen):
    if not isinstance(call, Shell):
        return call
    declared = {tool.get("function", tool).get("name") for tool in seen.body.get("tools", ())}
    if own := next((name for name in ("bash", "terminal") if name in declared), None):
        return Call(own, {"command": call.command})  # mini-swe-agent's and OpenHands'.
    if seen.api != "openai":
        return Call("Bash", {"command": call.command})
    arguments = {"cmd": call.command, "yield_time_ms": 30_000}
    items = seen.body["input"]
    if isinstance(items, list) and any(item.get("type") == "additional_tools" for item in items):
        script = f"text(await tools.exec_command({json.dumps(arguments)}))"
        return Call("exec", f'// @exec: {{"yield_time_ms": 60000}}\n{script}')
    return Call("exec_command", arguments)
