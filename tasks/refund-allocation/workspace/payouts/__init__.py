"""Splits marketplace refunds between sellers."""
