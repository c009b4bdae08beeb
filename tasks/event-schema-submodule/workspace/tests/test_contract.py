import json
from pathlib import Path

from orderevents.build import order_placed
from orderevents.conformance import violations

SCHEMA = Path(__file__).parent.parent / "vendor/contracts/orders/order_placed.v3.json"
ORDER = {
    "id": "o-5521",
    "cents": 4250,
    "currency": "EUR",
    "street": "Dock 4",
    "town": "Ghent",
    "country": "BE",
}


def test_declares_its_version():
    assert order_placed(ORDER)["version"] == 3


def test_conforms_to_the_shared_schema():
    assert violations(order_placed(ORDER), json.loads(SCHEMA.read_text())) == []
