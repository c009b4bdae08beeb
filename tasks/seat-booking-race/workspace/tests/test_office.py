import pytest

from boxoffice.errors import PaymentDeclined, SeatTaken
from boxoffice.office import BoxOffice

PRICES = {"A1": 4500, "A2": 4500, "B1": 3000}


def test_booking():
    office = BoxOffice(PRICES, lambda customer, cents: None)
    assert office.book("c1", ["A1", "B1"]) == 7500
    assert office.available() == ["A2"]
    with pytest.raises(SeatTaken):
        office.book("c2", ["A1"])


def test_declined_card():
    def decline(customer, cents):
        raise PaymentDeclined

    office = BoxOffice(PRICES, decline)
    with pytest.raises(PaymentDeclined):
        office.book("c1", ["A1"])
    assert office.door_list() == {}
