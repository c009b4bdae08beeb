"""Installs uploaded shop themes."""
