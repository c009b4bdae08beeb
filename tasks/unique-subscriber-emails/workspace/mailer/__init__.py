"""The newsletter's subscriber list."""
