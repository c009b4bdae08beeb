"""OpenAI's Responses API."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from redhand.gateway.dialect import (
    DOCUMENT_TOKENS,
    IMAGE_TOKENS,
    Failure,
    FailureKind,
    Json,
    Reply,
    Request,
    count,
    error_in,
    expect,
    failure_kind,
    objects,
    output_limit,
    price_terms,
)
from redhand.gateway.prices import Bill
from redhand.gateway.upstream import Upstream
from redhand.model import Usage
from redhand.trajectory.tools import ToolResult, codex_result, parse_arguments, texts, tool_call

# Any other tool runs at the vendor, past the sandbox's walls and at a cost that has no bound.
_CLIENT_TOOLS = ("function", "custom", "namespace", "local_shell", "apply_patch")
_UNMETERABLE_KEYS = ("background", "conversation", "prompt")
_ATTACHMENTS = {
    "input_image": ("image_url", IMAGE_TOKENS),
    "input_file": ("file_data", DOCUMENT_TOKENS),
}
_KIND_OF_CODE = {
    "context_length_exceeded": FailureKind.OVERFLOW,
    "insufficient_quota": FailureKind.ACCOUNT,
    "usage_limit_reached": FailureKind.ACCOUNT,
    "billing_hard_limit_reached": FailureKind.ACCOUNT,
    "invalid_api_key": FailureKind.ACCOUNT,
    "model_not_found": FailureKind.ACCESS,
}
_REQUESTS_OWN_FAULT = re.compile(r"invalid|policy|image|unsupported")
# Their content comes again, whole, in `response.output_item.done`.
_PARTIAL_EVENT = re.compile(
    r"keepalive|response\.(created|queued|in_progress|(content_part|output_text|refusal"
    r"|reasoning\w*|function_call_arguments|custom_tool_call_input)\..+)"
)
_CODEX_CONTEXT = ("<environment_context>", "# AGENTS.md instructions")


class Responses:
    metered_route = "/v1/responses"
    free_routes: tuple[str, ...] = ("/v1/responses/input_tokens",)
    client_headers: tuple[str, ...] = (
        "openai-beta",
        "originator",
        "session-id",
        "thread-id",
        "user-agent",
        "x-client-request-id",
        "x-codex-",
        "x-openai-",
        "x-stainless-",
    )

    def address(self, upstream: Upstream, route: str, query: Mapping[str, str]) -> str:
        return upstream.address(route.removeprefix("/v1"))

    def authorise(self, upstream: Upstream, headers: dict[str, str]) -> None:
        headers["authorization"] = f"Bearer {upstream.token}"

    def read_request(self, body: Json, output_cap: int) -> Request:
        given = body.get("input")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        for key in _UNMETERABLE_KEYS:
            if body.get(key):
                raise ValueError(f"`{key}` is not supported, since its cost has no known bound")
        for item in objects(items, "input"):
            _check_inline(item)
            _strip_vendor_tools(item)
        _strip_vendor_tools(body)
        body.pop("context_management", None)  # Compaction at the vendor is a further model call.
        earlier = body.get("previous_response_id")
        expect(body.get("stream") or False, bool, "stream")
        return Request(
            body,
            expect(body.get("model"), str, "model"),
            max_output=output_limit(body.get("max_output_tokens"), output_cap, "max_output_tokens"),
            prompts=tuple(_prompts(objects(items, "input"))),
            results={
                str(item["call_id"]): item.get("output", item.get("tools"))
                for item in objects(items, "input")
                if str(item.get("type")).endswith("_output") and "call_id" in item
            },
            terms=price_terms(body),
            continues=None if earlier is None else expect(earlier, str, "previous_response_id"),
        )

    def limit_output(self, request: Request, tokens: int) -> Json:
        return {**request.body, "max_output_tokens": tokens}

    def attachments(self, part: object) -> list[tuple[str, int]]:
        return list(_attachments(part)) if isinstance(part, dict) else []

    def read_result(self, result: Any) -> ToolResult:
        return codex_result(result)

    def reader(self) -> "_Reader":
        return _Reader()

    def read_failure(self, status: int, body: Json) -> Failure:
        return _failure(status, body)


class _Reader:
    def __init__(self) -> None:
        self.reply = Reply()
        self._items_read = 0

    def read_event(self, event: Json) -> None:
        match event["type"]:
            case "response.output_item.added":
                self.reply.begun = True
            case "response.output_item.done":
                self._read_item(event["item"])
            case "response.completed" | "response.incomplete":
                self._read_end(event["response"], None)
            case "response.failed":
                self._read_end(event["response"], _failure(None, event["response"]))
            case "error":
                self.reply.failure = _failure(None, event)
            case kind if not _PARTIAL_EVENT.fullmatch(kind):
                self.reply.unknown.append(event)

    def read_body(self, body: Json) -> None:
        if not body.get("error"):
            objects(body["output"], "output")
        self._read_end(body, _failure(None, body) if body.get("error") else None)

    def _read_end(self, response: Json, failure: Failure | None) -> None:
        reply = self.reply
        reply.id, reply.failure, reply.whole = str(response.get("id")), failure, failure is None
        if (usage := response.get("usage")) and "input_tokens" in usage:
            reply.bill = Bill(_usage(usage), terms=price_terms(response))
        reason = (response.get("incomplete_details") or {}).get("reason")
        reply.out_of_tokens = reason == "max_output_tokens"
        for item in (response.get("output") or [])[self._items_read :]:
            self._read_item(item)

    def _read_item(self, item: Json) -> None:
        reply = self.reply
        reply.begun = True
        self._items_read += 1
        match item.get("type"):
            case "message":
                parts = item["content"]
                reply.messages.append("".join(p.get("text") or p.get("refusal", "") for p in parts))
            case "reasoning":
                reply.reasoning += texts(item.get("summary")) + texts(item.get("content"))
            case "function_call":
                self._add_call(item, item["name"], parse_arguments(item["arguments"]))
            case "custom_tool_call":
                self._add_call(item, item["name"], item["input"])
            case "local_shell_call":
                self._add_call(item, "local_shell", item["action"])
            case "apply_patch_call":
                self._add_call(item, "apply_patch", item["operation"])
            case "tool_search_call":
                self._add_call(item, "tool_search", item["arguments"])
            case _:
                reply.unknown.append(item)

    def _add_call(self, item: Json, name: str, arguments: object) -> None:
        # Named as Claude names them: mcp__SERVER__TOOL.
        if (namespace := item.get("namespace") or "").startswith("mcp__"):
            name = f"{namespace.removesuffix('__')}__{name}"
        self.reply.calls.append(tool_call(str(item["call_id"]), name, arguments))


def _usage(usage: Json) -> Usage:
    """OpenAI counts cached tokens within `input_tokens`."""
    details = usage.get("input_tokens_details") or {}
    read, written = count(details, "cached_tokens"), count(details, "cache_write_tokens")
    fresh = max(0, count(usage, "input_tokens") - read - written)
    return Usage(fresh, read, written, count(usage, "output_tokens"))


def _failure(status: int | None, body: Json) -> Failure:
    code, message = error_in(body)
    kind = failure_kind(status or (400 if _REQUESTS_OWN_FAULT.search(code) else 500))
    if status == 429 and message.startswith("Request too large"):
        kind = FailureKind.REQUEST  # Larger than a minute's allowance, so no wait would help.
    return Failure(_KIND_OF_CODE.get(code, kind), message or code)


def _attachments(item: Json) -> Iterator[tuple[str, int]]:
    for key in ("content", "output"):
        for part in objects(item[key], key) if isinstance(item.get(key), list) else ():
            if part.get("type") in _ATTACHMENTS:
                data_key, tokens = _ATTACHMENTS[part["type"]]
                yield str(part.get(data_key) or ""), tokens


def _check_inline(item: Json) -> None:
    if "role" not in item and item.get("type") in (None, "item_reference"):
        raise ValueError("each item of `input` needs a role or a type, and must be sent whole")
    if not all(data.startswith("data:") for data, _ in _attachments(item)):
        raise ValueError(
            "send attachments as data: URLs; the vendor may fetch nothing for an agent"
        )


def _strip_vendor_tools(holder: Json) -> None:
    if holder.get("tools") is None:
        return
    holder["tools"] = [
        tool
        for tool in objects(holder["tools"], "tools")
        if tool.get("type") in _CLIENT_TOOLS
        or (tool.get("type") == "tool_search" and tool.get("execution") == "client")
    ]
    for tool in holder["tools"]:
        _strip_vendor_tools(tool)


def _prompts(items: list[Json]) -> Iterator[str]:
    for item in items:
        if item.get("role") == "user":
            yield from (t for t in texts(item["content"]) if not t.startswith(_CODEX_CONTEXT))
