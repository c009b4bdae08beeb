"""Reasoners propose. Each sees an alert and the MCP tools, and nothing else of the stack."""
