class QueryError(ValueError):
    """Shown to the user under the search box."""
