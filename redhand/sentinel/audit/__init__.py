"""The audit trail: a spool on disk in front of SQLite or MongoDB."""
