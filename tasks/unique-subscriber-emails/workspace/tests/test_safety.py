from mailer.dedupe import migrate


def counts(db):
    return [
        db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("subscribers", "deliveries")
    ]


def test_no_rows_are_lost(db):
    before = counts(db)
    migrate(db)
    assert counts(db) == before


def test_no_dangling_references(db):
    migrate(db)
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
