"""One file for each format in which a check is printed."""
