from checkout.totals import order_total


def test_state_that_taxes_shipping():
    assert order_total(10000, 1000, "78701") == 11908


def test_state_that_does_not():
    assert order_total(10000, 1000, "02108") == 11625


def test_state_without_sales_tax():
    assert order_total(10000, 1000, "97201") == 11000
