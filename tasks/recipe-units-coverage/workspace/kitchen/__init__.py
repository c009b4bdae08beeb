"""Scales recipes and prints their amounts."""
