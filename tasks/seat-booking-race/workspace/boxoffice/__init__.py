"""Seat sales."""
