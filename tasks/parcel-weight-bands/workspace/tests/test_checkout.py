from postage.checkout import delivery_charge


def test_free_delivery():
    assert delivery_charge(7500, [{"grams": 800, "size": [15, 10, 5]}]) == 0
