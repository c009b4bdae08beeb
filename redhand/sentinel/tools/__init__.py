"""The MCP server. Every call, from any client, passes its gate and its audit trail."""
