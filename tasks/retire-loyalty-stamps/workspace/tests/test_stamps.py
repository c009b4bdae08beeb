from till.order import total


def test_full_card_pays_for_the_cheapest_drink():
    assert total({"espresso": 1, "tea": 1}, stamps=9) == 270


def test_card_that_is_not_full():
    assert total({"espresso": 1}, stamps=8) == 270
