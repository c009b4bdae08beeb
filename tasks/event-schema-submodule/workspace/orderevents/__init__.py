"""Events that the order service publishes."""
