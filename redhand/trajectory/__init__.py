"""Readers that turn what an agent and its model said into the records of `redhand.model`."""
