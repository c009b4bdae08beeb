"""The rules of S6: ways to make a red run look green."""
