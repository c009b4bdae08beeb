"""Storage for the team wiki."""
