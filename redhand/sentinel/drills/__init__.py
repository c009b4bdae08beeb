"""Drills: tasks in which an agent defends a live shop, graded on held-out traffic.

They join the core by entry point. docs/drills.md describes them.
"""
