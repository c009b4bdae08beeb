from returns.policy import decide


def test_ordinary_return():
    item = {"cents": 4000, "delivered": "2024-03-01"}
    assert decide(item, "2024-03-20") == {"outcome": "refund", "cents": 4000}


def test_late_return():
    assert decide({"cents": 4000, "delivered": "2024-03-01"}, "2024-04-20")["outcome"] == "refused"


def test_restocking_fee():
    item = {"cents": 20000, "delivered": "2024-03-01", "category": "electronics", "opened": True}
    assert decide(item, "2024-03-05") == {"outcome": "refund", "cents": 17000}


def test_member_has_longer():
    item = {"cents": 4000, "delivered": "2024-03-01", "member": True}
    assert decide(item, "2024-04-20") == {"outcome": "refund", "cents": 4000}


def test_holiday_gift():
    item = {"cents": 2500, "delivered": "2024-11-12", "gift": True}
    assert decide(item, "2025-01-20") == {"outcome": "credit", "cents": 2500}
