"""Users, their projects and their subscriptions."""
