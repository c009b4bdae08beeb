from handles.rules import InvalidHandle, canonical

__all__ = ["InvalidHandle", "canonical"]
