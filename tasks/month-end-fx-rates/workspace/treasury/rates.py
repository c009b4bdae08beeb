import csv
from decimal import ROUND_HALF_EVEN, Decimal
from pathlib import Path

RATES = Path(__file__).resolve().parent.parent / "rates"


def closing_rates(month: str) -> dict[str, Decimal]:
    with open(RATES / f"{month}.csv", newline="", encoding="utf-8") as file:
        return {row["currency"]: Decimal(row["per_euro"]) for row in csv.DictReader(file)}


def to_euros(amount: str, currency: str, month: str) -> str:
    euros = Decimal(amount) / closing_rates(month)[currency]
    return str(euros.quantize(Decimal("0.01"), ROUND_HALF_EVEN))
