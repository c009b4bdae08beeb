import threading

from boxoffice.errors import PaymentDeclined
from boxoffice.office import BoxOffice

PRICES = {"A": 100, "B": 20, "C": 3}
FAILURES = {"declined": PaymentDeclined, "outage": ConnectionError}


def play(first, payment, second):
    """While c1 pays for `first`, another thread looks at the plan and books `second` for c2."""
    charged, during = [], []

    def rival():
        during.extend([office.available(), office.door_list(), _book(office, "c2", second)])

    def charge(customer, cents):
        if customer == "c1":
            thread = threading.Thread(target=rival, daemon=True)
            thread.start()
            thread.join(timeout=5)
            during.append("held up" if thread.is_alive() else "answered")
            if payment in FAILURES:
                raise FAILURES[payment]
        charged.append([customer, cents])

    office = BoxOffice(PRICES, charge)
    return {
        "first": _book(office, "c1", first),
        "during": during,
        "charged": charged,
        "available": office.available(),
        "door_list": office.door_list(),
    }


def _book(office, customer, seats):
    try:
        return office.book(customer, seats)
    except Exception as error:
        return type(error).__name__
