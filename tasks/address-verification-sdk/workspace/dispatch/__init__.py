"""Prepares delivery addresses for the label printer."""
