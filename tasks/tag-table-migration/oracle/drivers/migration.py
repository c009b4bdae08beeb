import sqlite3

from wiki.migrate import connect, upgrade


def migrate(texts):
    """[position, name] for each tag of each page."""
    db = _with_pages(texts)
    upgrade(db)
    query = "SELECT position, name FROM page_tags JOIN tags ON tags.id = tag WHERE page = ?"
    pages = db.execute("SELECT id FROM pages ORDER BY id").fetchall()
    return [sorted(db.execute(query, page)) for page in pages]


def aftermath(texts):
    db = _with_pages(texts)
    try:
        upgrade(db)
        raised = False
    except Exception:
        raised = True
    tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
    return {
        "raised": raised,
        "tables": [name for (name,) in tables],
        "pages": db.execute("SELECT * FROM pages ORDER BY id").fetchall(),
        "version": db.execute("PRAGMA user_version").fetchone()[0],
        "open_transaction": db.in_transaction,
    }


def refusal(statement):
    db = _with_pages(["ops"])
    upgrade(db)
    try:
        db.execute(statement)
    except sqlite3.IntegrityError as error:
        return str(error).partition(" constraint")[0]
    return None


def _with_pages(texts):
    db = connect()
    upgrade(db, to=1)
    db.executemany("INSERT INTO pages VALUES (?, 'Page', ?)", enumerate(texts, start=1))
    return db
