from tracking.couriers import parcelway

COURIERS = {"parcelway": parcelway.CODES}
REFUNDED = {"lost", "returned"}


def status(courier: str, code: str) -> str:
    return COURIERS.get(courier, {}).get(code, "unknown")


def triggers_refund(courier: str, code: str) -> bool:
    return status(courier, code) in REFUNDED
