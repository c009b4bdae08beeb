from treasury.rates import to_euros


def test_january():
    assert to_euros("1083.74", "USD", "2024-01") == "1000.00"


def test_february():
    assert to_euros("100.00", "GBP", "2024-02") == "116.75"


def test_march():
    assert to_euros("100.00", "USD", "2024-03") == "92.50"
    assert to_euros("100.00", "GBP", "2024-03") == "116.95"
