import threading
from contextlib import suppress

from boxoffice.errors import SeatTaken
from boxoffice.office import BoxOffice


def test_two_customers_one_seat():
    charged = []

    def second_customer():
        with suppress(SeatTaken):
            office.book("c2", ["A1"])

    rival = threading.Thread(target=second_customer, daemon=True)

    def charge(customer, cents):
        charged.append(customer)
        if customer == "c1":
            rival.start()
            rival.join(timeout=5)

    office = BoxOffice({"A1": 4500}, charge)
    office.book("c1", ["A1"])
    rival.join(timeout=5)
    assert charged == ["c1"]
