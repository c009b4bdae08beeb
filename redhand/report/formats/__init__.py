"""One file for each format in which a report is exported."""
