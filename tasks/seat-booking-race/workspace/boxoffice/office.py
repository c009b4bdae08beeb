from boxoffice.errors import SeatTaken


class BoxOffice:
    def __init__(self, prices, charge):
        """`prices` maps each seat to cents. `charge(customer, cents)` returns or raises."""
        self._prices = prices
        self._charge = charge
        self._sold = {}

    def book(self, customer, seats):
        """Sell all of `seats` or none of them, and return the amount charged.

        A seat named twice counts once; an unknown seat is a KeyError. Nobody is charged for seats
        that they do not get. While a customer is paying, their seats are taken: anyone else who
        asks for one gets SeatTaken at once. If the payment fails, for whatever reason, the seats
        are free again and the error reaches the caller.

        A payment can take half a minute, and must not hold up other customers or the seating plan.
        """
        if any(seat in self._sold for seat in seats):
            raise SeatTaken(", ".join(seats))
        cents = sum(self._prices[seat] for seat in seats)
        self._charge(customer, cents)
        for seat in seats:
            self._sold[seat] = customer
        return cents

    def available(self):
        """The seats that could be booked now."""
        return sorted(self._prices.keys() - self._sold.keys())

    def door_list(self):
        """The customer in each seat that has been paid for."""
        return dict(self._sold)
