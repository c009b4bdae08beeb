"""`--engine ray`: the same worker on each node of a cluster, with no disk in common."""
