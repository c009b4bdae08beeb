"""Prices orders at the café counter."""
