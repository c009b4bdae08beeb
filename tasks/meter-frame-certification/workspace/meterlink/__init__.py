"""The meter side of the operator's radio protocol."""
