"""The HTTP API: intake, approvals, metrics, the dashboard and the MCP endpoint."""
