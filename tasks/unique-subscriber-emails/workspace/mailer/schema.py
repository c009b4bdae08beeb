import sqlite3


def create():
    db = sqlite3.connect(":memory:")
    db.executescript(
        """
        PRAGMA foreign_keys = ON;
        CREATE TABLE subscribers (
            id INTEGER PRIMARY KEY, email TEXT NOT NULL, unsubscribed INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE deliveries (subscriber INTEGER NOT NULL REFERENCES subscribers, issue INTEGER);
        """
    )
    return db
