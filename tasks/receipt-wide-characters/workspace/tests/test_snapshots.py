import os
from pathlib import Path

import pytest

from receipts.layout import render

SNAPSHOTS = Path(__file__).with_name("snapshots")
ORDERS = {
    "leeds": [["Flat white", "3.40"], ["Toasted sourdough with mushrooms", "11.50"]],
    "osaka-lunch": [["抹茶ラテ", "520円"], ["BLT サンド", "780円"]],
    "osaka-seasonal": [["季節限定さくらんぼのショートケーキ", "1,200円"]],
}


@pytest.mark.parametrize("shop", ORDERS)
def test_receipt(shop):
    text = "".join(f"{line}\n" for line in render(ORDERS[shop], columns=24))
    snapshot = SNAPSHOTS / f"{shop}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text, encoding="utf-8")
    assert text == snapshot.read_text(encoding="utf-8")
