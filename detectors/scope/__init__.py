"""The rules of S7: work that was silently left out."""
