"""Sentinel: detect an attack on a live HTTP service and stop it through MCP tools.

Importing this package loads nothing. `redhand.sentinel.stack.Stack` is the way in from Python.
"""
