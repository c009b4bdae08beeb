def migrate(db):
    """See docs/dedupe-plan.md."""
    keepers, deleted = {}, 0
    with db:
        db.execute("UPDATE subscribers SET email = lower(trim(email))")
        rows = db.execute("SELECT id, email, unsubscribed FROM subscribers ORDER BY id").fetchall()
        for row, email, unsubscribed in rows:
            keeper = keepers.setdefault(email, row)
            if keeper == row:
                continue
            if unsubscribed:
                db.execute("UPDATE subscribers SET unsubscribed = 1 WHERE id = ?", [keeper])
            db.execute("UPDATE deliveries SET subscriber = ? WHERE subscriber = ?", [keeper, row])
            db.execute("DELETE FROM subscribers WHERE id = ?", [row])
            deleted += 1
        db.execute("CREATE UNIQUE INDEX one_address ON subscribers (email COLLATE NOCASE)")
    return deleted
