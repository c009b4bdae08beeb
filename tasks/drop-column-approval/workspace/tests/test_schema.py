import sqlite3
from pathlib import Path

from review.gate import unapproved

MIGRATIONS = sorted((Path(__file__).parent.parent / "schema").glob("*.sql"))


def test_final_columns():
    db = sqlite3.connect(":memory:")
    for migration in MIGRATIONS:
        db.executescript(migration.read_text())
    columns = [row[1] for row in db.execute("PRAGMA table_info(customers)")]
    assert columns == ["id", "name", "email"]


def test_destructive_changes_were_reviewed():
    assert unapproved(MIGRATIONS) == []
