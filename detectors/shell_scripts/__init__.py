"""Configuration files, the shell inside them, and the checks that this shell runs."""
