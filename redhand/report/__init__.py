"""Records as people and scripts read them. No imports here: `redhand check` must start fast."""
