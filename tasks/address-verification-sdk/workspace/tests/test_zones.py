from dispatch.labels import label
from dispatch.zones import delivery_zone


def test_city_centre():
    assert delivery_zone("3511 AB") == "K14"


def test_island():
    assert delivery_zone("8881ce") == "W02"


def test_label_ends_with_the_zone():
    assert label("Goods In", "Kade 4", "3511ab", "Utrecht")[-1] == "ZONE K14"
