"""The eleven tools, each marked real or audit-only as things stand."""

from collections.abc import Callable, Collection
from inspect import getdoc
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import Tool, ToolAnnotations

from redhand.sentinel.tools.acting import ActingTools
from redhand.sentinel.tools.evidence import EvidenceTools
from redhand.sentinel.tools.server import MODE_KEY

READING = ("analyze_attack_pattern", "get_service_health", "collect_forensic_logs")
ACTING = (
    "block_ip_address",
    "rate_limit_requests",
    "activate_waf",
    "protect_account",
    "scale_service",
    "unblock_ip_address",
    "revert_action",
    "escalate_to_humans",
)


def add_tools(
    server: MCPServer[None],
    evidence: EvidenceTools,
    acting: ActingTools,
    audit_only: Collection[str],
) -> None:
    for name in (*READING, *ACTING):
        function: Callable[..., Any] = getattr(evidence if name in READING else acting, name)
        mode = "audit-only" if name in audit_only else "real"
        caveat = "\n\nAudit-only here: the call is recorded, and has no effect outside Sentinel."
        server.add_tool(
            function,
            description=f"{getdoc(function)}{caveat if name in audit_only else ''}",
            annotations=ToolAnnotations(read_only_hint=name in READING),
            meta={MODE_KEY: mode},
        )


async def describe_tools() -> list[Tool]:
    """The built-in tools as a client sees them, with no stack behind them."""
    server: MCPServer[None] = MCPServer(log_level=None)
    add_tools(server, object.__new__(EvidenceTools), object.__new__(ActingTools), audit_only=())
    return await server.list_tools()
