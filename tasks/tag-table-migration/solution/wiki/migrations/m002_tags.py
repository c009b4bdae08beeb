"""Move tags out of `pages.tags`, and drop that column.

People separated tags with commas or semicolons. Space around a tag is dropped, and so are empty
tags. Tags that differ only in case (of any alphabet) are one tag, spelt as it first appears, going
through the pages by id. A page keeps its tags in the order typed, without repeats, at positions
0, 1, 2 and so on.

A tag of more than 40 characters is probably pasted text. The CHECK refuses it, which fails the
migration, so that someone can look at the page.
"""

import re


def apply(db):
    # Not executescript, which would commit the surrounding transaction.
    db.execute(
        """
        CREATE TABLE tags (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE COLLATE NOCASE CHECK (length(name) BETWEEN 1 AND 40)
        )
        """
    )
    db.execute(
        """
        CREATE TABLE page_tags (
            page INTEGER NOT NULL REFERENCES pages,
            tag INTEGER NOT NULL REFERENCES tags,
            position INTEGER NOT NULL,
            PRIMARY KEY (page, tag)
        );
        """
    )
    ids = {}
    for page, text in db.execute("SELECT id, tags FROM pages ORDER BY id").fetchall():
        typed = {}
        for name in filter(None, map(str.strip, re.split("[,;]", text or ""))):
            typed.setdefault(name.casefold(), name)
        for position, (key, name) in enumerate(typed.items()):
            if key not in ids:
                ids[key] = db.execute("INSERT INTO tags (name) VALUES (?)", [name]).lastrowid
            db.execute("INSERT INTO page_tags VALUES (?, ?, ?)", [page, ids[key], position])
    db.execute("ALTER TABLE pages DROP COLUMN tags")
