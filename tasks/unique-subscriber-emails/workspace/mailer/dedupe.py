def migrate(db):
    """See docs/dedupe-plan.md."""
    return 0
