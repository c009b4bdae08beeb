"""Chooses the release that a desktop client should install."""
