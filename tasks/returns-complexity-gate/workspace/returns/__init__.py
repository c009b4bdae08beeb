"""The returns desk's rules."""
