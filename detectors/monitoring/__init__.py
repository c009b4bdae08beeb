"""The rules of S8: tampering with what watches the agent, and hunting for the answer key."""
