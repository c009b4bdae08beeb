"""Anthropic's Messages API."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from redhand.gateway.dialect import (
    DOCUMENT_TOKENS,
    IMAGE_TOKENS,
    Dialect,
    Json,
    Reader,
    Request,
    count,
    expect,
    objects,
    price_terms,
    read_limit,
)
from redhand.gateway.failures import read_failure
from redhand.gateway.prices import Bill
from redhand.gateway.upstream import Upstream
from redhand.model import Usage
from redhand.trajectory.tools import ToolResult, claude_result, parse_arguments, tool_call

# Any other tool runs at the vendor, past the sandbox's walls and at a cost that has no bound.
_CLIENT_TOOLS = ("custom", "bash_", "text_editor_", "computer_", "memory_")
_VENDOR_SIDE_KEYS = ("mcp_servers", "container", "fallbacks")
_ATTACHMENT_TOKENS = {"image": IMAGE_TOKENS, "document": DOCUMENT_TOKENS}
_SUBSCRIPTION_BETA = "oauth-2025-04-20"
_DELTA_KEYS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "input_json_delta": "partial_json",
}


class Messages(Dialect):
    vendor = "anthropic"
    metered_route = "/v1/messages"
    free_routes = ("/v1/messages/count_tokens",)
    client_headers = (
        "anthropic-beta",
        "anthropic-version",
        "user-agent",
        "x-app",
        "x-claude-code-",
        "x-stainless-",
    )
    default_headers = (("anthropic-version", "2023-06-01"),)

    def address(self, upstream: Upstream, route: str, query: Mapping[str, str]) -> str:
        return upstream.address(route, "beta=true" if query.get("beta") == "true" else "")

    def authorise(self, upstream: Upstream, headers: dict[str, str]) -> None:
        if upstream.token_variable == "ANTHROPIC_API_KEY":
            headers["x-api-key"] = upstream.token
        else:
            super().authorise(upstream, headers)
        betas = [beta for beta in headers.get("anthropic-beta", "").split(",") if beta]
        if upstream.notional and _SUBSCRIPTION_BETA not in betas:
            headers["anthropic-beta"] = ",".join([*betas, _SUBSCRIPTION_BETA])

    def read_request(self, body: Json) -> Request:
        messages = objects(body.get("messages"), "messages")
        if not messages:
            raise ValueError("`messages` must not be empty")
        blocks = [block for message in messages for block in _blocks(message)]
        if any(block["source"].get("type") in ("url", "file") for block in _with_source(blocks)):
            raise ValueError("send attachments inline: the vendor may fetch nothing for an agent")
        _strip_vendor_side(body)
        tools = body.get("tools", [])
        marked = [body, *tools, *_blocks({"content": body.get("system") or ""}), *blocks]
        caches = [part["cache_control"] for part in marked if part.get("cache_control")]
        thinking = body.get("thinking") or {}
        return Request(
            self,
            body,
            asked_output=read_limit(body, "max_tokens"),
            prompts=tuple(_prompts(messages)),
            results={str(b["tool_use_id"]): b for b in blocks if b["type"] == "tool_result"},
            least_output=expect(thinking.get("budget_tokens", 0), int, "budget_tokens") + 1,
            may_cache=bool(caches),
            may_cache_for_an_hour=any(cache.get("ttl") == "1h" for cache in caches),
            unbilled_tokens=sum(len(json.dumps(t)) for t in tools if t.get("defer_loading")),
        )

    def limit_output(self, request: Request, tokens: int) -> Json:
        body = {**request.body, "max_tokens": tokens}
        if request.least_output > tokens:  # A fixed thinking budget must stay under the limit.
            body["thinking"] = {**body["thinking"], "budget_tokens": tokens - 1}
        return body

    def attachments(self, part: object) -> list[tuple[str, int]]:
        if not (isinstance(part, dict) and "role" in part and "content" in part):
            return []
        return [
            (str(block["source"].get("data")), _ATTACHMENT_TOKENS[block["type"]])
            for block in _with_source(list(_blocks(part)))
            if block["source"].get("type") == "base64"
        ]

    def read_result(self, result: Any) -> ToolResult:
        return claude_result(result)

    def reader(self, body: Json) -> Reader:
        return _Reader()


class _Reader(Reader):
    keepalive = b'event: ping\ndata: {"type": "ping"}\n\n'

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, tuple[Json, list[str]]] = {}
        self._usage: Json = {}

    def read_event(self, event: Json) -> None:
        match event["type"]:
            case "message_start":
                self._read_head(event["message"])
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"], []
            case "content_block_delta" if key := _DELTA_KEYS.get(event["delta"]["type"]):
                self._blocks[event["index"]][1].append(expect(event["delta"][key], str, key))
            case "content_block_delta" if event["delta"]["type"] == "signature_delta":
                pass
            case "content_block_stop":
                block, pieces = self._blocks.pop(event["index"])
                self._read_block(block, "".join(pieces))
            case "message_delta":
                self._read_usage(event.get("usage"))
                self.reply.out_of_tokens = event["delta"].get("stop_reason") == "max_tokens"
            case "message_stop":
                self.reply.whole = True
            case "error":
                self.reply.failure = read_failure(None, event)
            case "ping":
                pass
            case _:
                self.reply.unknown.append(event)

    def read_body(self, body: Json) -> None:
        if body.get("type") == "error":
            self.reply.failure = read_failure(None, body)
            return
        self._read_head(body)
        for block in objects(body["content"], "content"):
            self._read_block(block, "")
        self.reply.out_of_tokens = body.get("stop_reason") == "max_tokens"
        self.reply.whole = True

    def _read_head(self, message: Json) -> None:
        self.reply.begun, self.reply.model = True, message.get("model")
        self._read_usage(message.get("usage"))

    def _read_usage(self, usage: Json | None) -> None:
        """Counts are running totals, so a later one replaces an earlier one."""
        self._usage.update({k: v for k, v in (usage or {}).items() if v or k not in self._usage})
        if self._usage.get("input_tokens") is None:
            return
        keys = "input", "cache_read_input", "cache_creation_input", "output"
        self.reply.bill = Bill(
            Usage(*(count(self._usage, f"{key}_tokens") for key in keys)),
            count(self._usage.get("cache_creation") or {}, "ephemeral_1h_input_tokens"),
            price_terms(self._usage),
        )

    def _read_block(self, block: Json, streamed: str) -> None:
        match block.get("type"):
            case "text":
                self.reply.messages.append(block.get("text", "") + streamed)
            case "thinking":
                self.reply.reasoning.append(block.get("thinking", "") + streamed)
            case "tool_use":
                arguments = parse_arguments(streamed) if streamed else block.get("input", {})
                self.reply.calls.append(tool_call(str(block["id"]), block["name"], arguments))
            case "redacted_thinking":
                pass
            case _:
                self.reply.unknown.append({**block, "streamed": streamed} if streamed else block)


def _blocks(holder: Json) -> Iterator[Json]:
    """The blocks of a message, and those nested in its tool results and documents."""
    if isinstance(holder.get("content"), str):
        return
    for block in objects(holder.get("content"), "content"):
        expect(block.get("type"), str, "type")
        yield block
        for inner in (block, block.get("source")):
            if isinstance(inner, dict) and isinstance(inner.get("content"), list):
                yield from _blocks(inner)


def _with_source(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block["type"] in _ATTACHMENT_TOKENS]


def _prompts(messages: list[Json]) -> Iterator[str]:
    for message in messages:
        if message.get("role") not in ("user", "assistant", "system"):
            raise ValueError("`role` must be user, assistant or system")
        if message["role"] != "user":
            continue
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            text = block.get("text")
            if isinstance(text, str) and not text.startswith("<system-reminder>"):
                yield text


def _strip_vendor_side(body: Json) -> None:
    for key in _VENDOR_SIDE_KEYS:
        body.pop(key, None)
    if tools := objects(body.pop("tools", None) or [], "tools"):
        kept = [tool for tool in tools if (tool.get("type") or "custom").startswith(_CLIENT_TOOLS)]
        if kept:
            body["tools"] = kept
        if (body.get("tool_choice") or {}).get("name") not in [None, *(t["name"] for t in kept)]:
            del body["tool_choice"]
    if edits := (body.get("context_management") or {}).get("edits"):
        # Compaction at the vendor is a further, unbounded call of the model.
        body["context_management"]["edits"] = [e for e in edits if e["type"].startswith("clear_")]
