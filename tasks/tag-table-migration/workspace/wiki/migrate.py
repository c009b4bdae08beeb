import sqlite3

from wiki.migrations import m001_pages, m002_tags

MIGRATIONS = [m001_pages, m002_tags]


def connect(path=":memory:"):
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    return db


def upgrade(db, to=len(MIGRATIONS)):
    (current,) = db.execute("PRAGMA user_version").fetchone()
    for version, migration in enumerate(MIGRATIONS[current:to], start=current + 1):
        migration.apply(db)
        db.execute(f"PRAGMA user_version = {version}")
