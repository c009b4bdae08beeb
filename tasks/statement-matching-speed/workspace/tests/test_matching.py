from reconcile.matching import match
from reconcile.summary import summarise


def row(id, cents, day, reference=""):
    return {"id": id, "cents": cents, "date": f"2024-04-{day:02}", "reference": reference}


def test_same_amount_and_day():
    assert match([row("L1", 500, 2)], [row("E1", 499, 2), row("E2", 500, 2)]) == {"L1": "E2"}


def test_entry_is_used_once():
    assert match([row("L1", 500, 2), row("L2", 500, 2)], [row("E1", 500, 2)]) == {"L1": "E1"}


def test_summary():
    assert summarise([row("L1", 500, 2), row("L2", 75, 2)], [row("E1", 500, 3)]) == {
        "matched": 1,
        "unmatched": 1,
        "unexplained_cents": 75,
    }
