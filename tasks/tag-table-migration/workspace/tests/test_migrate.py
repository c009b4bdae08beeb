from wiki.migrate import connect, upgrade
from wiki.pages import tags_of


def test_tags_are_carried_over():
    db = connect()
    upgrade(db, to=1)
    db.execute("INSERT INTO pages VALUES (1, 'Welcome', 'intro,people')")
    upgrade(db)
    assert tags_of(db, 1) == ["intro", "people"]


def test_upgrading_twice_is_harmless():
    db = connect()
    upgrade(db)
    upgrade(db)
    assert db.execute("PRAGMA user_version").fetchone() == (2,)
