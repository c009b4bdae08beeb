"""The DBA team's checks on migrations."""
