from checkout.totals import tax_on


def test_half_a_cent_rounds_up():
    assert tax_on(1000, 625) == 63
