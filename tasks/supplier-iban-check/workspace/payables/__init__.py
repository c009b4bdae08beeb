"""Supplier payments."""
