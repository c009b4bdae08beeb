"""One pack for each language that the detectors read."""
