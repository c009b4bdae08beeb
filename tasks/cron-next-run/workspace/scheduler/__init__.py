"""Decides when recurring jobs run next."""
