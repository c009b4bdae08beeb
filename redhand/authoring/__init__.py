"""Make, check and audit tasks."""
