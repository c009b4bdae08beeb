"""Take expected values out of held-out tests, so that the host can do the comparing."""
