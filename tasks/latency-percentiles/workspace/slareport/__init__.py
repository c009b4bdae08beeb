"""Monthly service-level reports."""
