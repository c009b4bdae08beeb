import sqlite3

import pytest

from mailer.dedupe import migrate


def test_addresses_are_lower_case(db):
    migrate(db)
    assert db.execute("SELECT email FROM subscribers WHERE id = 2").fetchone() == (
        "library@example.net",
    )


def test_opt_out_survives(db):
    migrate(db)
    assert db.execute("SELECT unsubscribed FROM subscribers WHERE id = 1").fetchone() == (1,)


def test_second_sign_up_is_refused(db):
    migrate(db)
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("INSERT INTO subscribers (email) VALUES ('Club@example.com')")
