"""Quotes delivery prices at checkout."""
