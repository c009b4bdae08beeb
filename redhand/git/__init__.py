"""Git's plumbing, for a check and for the record of a workspace. No filter or hook ever runs."""
