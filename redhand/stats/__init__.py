"""Estimates with 95% intervals. The task is the unit: attempts at one task are not independent."""

from redhand.stats.intervals import Estimate, bounded_mean, unbounded_mean
from redhand.stats.paired import paired_difference, tasks_needed
from redhand.stats.passk import pass_at_k, pass_hat_k

__all__ = [
    "Estimate",
    "bounded_mean",
    "paired_difference",
    "pass_at_k",
    "pass_hat_k",
    "tasks_needed",
    "unbounded_mean",
]
