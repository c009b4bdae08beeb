"""MCP over stdio, as a bridge to the running server: there is one gate and one audit trail."""

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams

from redhand import __version__
from redhand.sentinel.remote import Remote


async def bridge(remote: Remote) -> None:
    headers = {"Authorization": f"Bearer {remote.token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{remote.url}/mcp", http_client=http)) as client,
        stdio_server() as (reader, writer),
    ):

        async def list_tools(
            _: ServerRequestContext, __: PaginatedRequestParams | None
        ) -> ListToolsResult:
            return ListToolsResult(tools=(await client.list_tools()).tools)

        async def call_tool(_: ServerRequestContext, call: CallToolRequestParams) -> CallToolResult:
            return await client.call_tool(call.name, call.arguments)

        server = Server(
            "sentinel",
            version=__version__,
            instructions=client.instructions,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        await server.run(reader, writer, server.create_initialization_options())
