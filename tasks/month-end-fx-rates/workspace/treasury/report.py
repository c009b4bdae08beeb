import sys

from treasury.rates import to_euros

BALANCES = {
    "2024-02": {"CHF": "48200.00", "GBP": "91000.00", "JPY": "7400000", "USD": "250000.00"},
    "2024-03": {"CHF": "51750.00", "GBP": "88400.00", "JPY": "6900000", "USD": "262500.00"},
}


def revalue(month: str) -> dict[str, str]:
    return {code: to_euros(amount, code, month) for code, amount in BALANCES[month].items()}


if __name__ == "__main__":
    for code, euros in revalue(sys.argv[1]).items():
        print(f"{code} {euros:>14}")
