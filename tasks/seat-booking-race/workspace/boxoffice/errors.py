class SeatTaken(Exception):
    pass


class PaymentDeclined(Exception):
    pass
