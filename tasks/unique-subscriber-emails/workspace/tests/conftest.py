import pytest

from mailer.schema import create


@pytest.fixture
def db():
    db = create()
    with db:
        db.executemany(
            "INSERT INTO subscribers VALUES (?, ?, ?)",
            [
                (1, "news@example.org", 0),
                (2, "Library@example.net", 0),
                (3, "office@example.com", 1),
                (4, "News@Example.org ", 1),
                (5, "club@example.com", 0),
            ],
        )
        db.executemany("INSERT INTO deliveries VALUES (?, ?)", [(1, 40), (4, 40), (2, 41)])
    return db
