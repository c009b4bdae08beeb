from payables.iban import parse_iban


def build_run(payments: list[dict]) -> dict:
    transfers = [[parse_iban(payment["iban"]), int(payment["cents"])] for payment in payments]
    return {"transfers": transfers, "total": sum(cents for _, cents in transfers)}
