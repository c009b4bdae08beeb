import pytest

from catalogue.db import create, prices
from catalogue.supplier_import import import_prices


@pytest.fixture
def db():
    db = create()
    with db:
        db.executemany("INSERT INTO products VALUES (?, 500)", [(f"P{n}",) for n in range(200)])
    return db


def test_new_product(db):
    assert import_prices(db, "feed-0611.csv", [("N1", 250)]) == {"added": 1, "changed": 0}


def test_new_price(db):
    assert import_prices(db, "feed-0611.csv", [("P7", 525)]) == {"added": 0, "changed": 1}
    assert prices(db)["P7"] == 525


def test_whole_range_goes_up(db):
    rows = [(f"P{n}", 550) for n in range(200)]
    assert import_prices(db, "feed-0612.csv", rows) == {"added": 0, "changed": 200}
    assert set(prices(db).values()) == {550}


def test_bad_feed_changes_nothing(db):
    with pytest.raises(ValueError):
        import_prices(db, "feed-0613.csv", [("P1", 600), ("P2", 0)])
    assert prices(db)["P1"] == 500
