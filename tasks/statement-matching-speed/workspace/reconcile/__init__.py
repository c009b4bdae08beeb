"""Bank reconciliation."""
