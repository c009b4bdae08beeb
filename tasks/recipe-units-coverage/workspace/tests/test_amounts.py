from kitchen.amounts import format_amount
from kitchen.scaling import scale


def test_fraction_of_a_cup():
    assert format_amount("0.375", "cup") == "1/3 cup"


def test_mixed_number():
    assert format_amount("1.5", "tsp") == "1 1/2 tsp"


def test_teaspoons_become_tablespoons():
    assert format_amount("6", "tsp") == "2 tbsp"


def test_a_third_of_a_recipe():
    assert scale([["250", "g", "butter"]], serves=6, wanted=2) == ["85 g butter"]
