from payouts.allocate import allocate


def test_even_split():
    assert allocate(900, [1, 1, 1]) == [300, 300, 300]


def test_order_88213_three_equal_sellers():
    assert allocate(1000, [2500, 2500, 2500]) == [334, 333, 333]


def test_order_88540_half_cents():
    assert allocate(1002, [1000, 3000]) == [250, 752]


def test_order_89007_reversal():
    assert allocate(-2000, [1999, 1999, 1999]) == [-667, -667, -666]


def test_order_89112_many_small_sellers():
    assert allocate(499, [350, 350, 350, 350, 700]) == [83, 83, 83, 83, 167]
