def tags_of(db, page):
    rows = db.execute(
        "SELECT name FROM page_tags JOIN tags ON tags.id = tag WHERE page = ? ORDER BY position",
        [page],
    )
    return [name for (name,) in rows]
