"""One module for each courier."""
