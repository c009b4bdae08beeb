"""Pages, with their tags as free text."""


def apply(db):
    db.execute("CREATE TABLE pages (id INTEGER PRIMARY KEY, title TEXT NOT NULL, tags TEXT)")
