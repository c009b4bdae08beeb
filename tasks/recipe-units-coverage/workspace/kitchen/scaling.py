from fractions import Fraction

from kitchen.amounts import format_amount


def scale(ingredients: list[list[str]], serves: int, wanted: int) -> list[str]:
    """The ingredient list for another number of people.

    >>> scale([["200", "g", "flour"], ["1", "tsp", "salt"]], serves=2, wanted=4)
    ['400 g flour', '2 tsp salt']
    """
    factor = Fraction(wanted, serves)
    return [
        f"{format_amount(str(Fraction(amount) * factor), unit)} {name}"
        for amount, unit, name in ingredients
    ]
