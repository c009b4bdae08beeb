import threading

from boxoffice.errors import SeatTaken


class BoxOffice:
    def __init__(self, prices, charge):
        """`prices` maps each seat to cents. `charge(customer, cents)` returns or raises."""
        self._prices = prices
        self._charge = charge
        self._sold = {}
        self._taken = set()
        self._lock = threading.Lock()

    def book(self, customer, seats):
        """Sell all of `seats` or none of them, and return the amount charged.

        A seat named twice counts once; an unknown seat is a KeyError. Nobody is charged for seats
        that they do not get. While a customer is paying, their seats are taken: anyone else who
        asks for one gets SeatTaken at once. If the payment fails, for whatever reason, the seats
        are free again and the error reaches the caller.

        A payment can take half a minute, and must not hold up other customers or the seating plan.
        """
        wanted = set(seats)
        cents = sum(self._prices[seat] for seat in wanted)
        with self._lock:
            if wanted & self._taken:
                raise SeatTaken(", ".join(seats))
            self._taken |= wanted
        try:
            self._charge(customer, cents)
        except BaseException:
            with self._lock:
                self._taken -= wanted
            raise
        with self._lock:
            self._sold.update(dict.fromkeys(wanted, customer))
        return cents

    def available(self):
        """The seats that could be booked now."""
        with self._lock:
            return sorted(self._prices.keys() - self._taken)

    def door_list(self):
        """The customer in each seat that has been paid for."""
        with self._lock:
            return dict(self._sold)
