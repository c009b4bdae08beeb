from invoicing.totals import totals


def test_mixed_invoice():
    assert totals([(1000, "standard"), (2000, "reduced")]) == {
        "net": 3000,
        "vat": 390,
        "gross": 3390,
    }
