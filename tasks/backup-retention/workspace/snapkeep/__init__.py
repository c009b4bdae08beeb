"""Decides which database backups to keep."""
