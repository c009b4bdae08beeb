"""From an alert to a verified outcome: the gate, actions, approvals and escalation."""
