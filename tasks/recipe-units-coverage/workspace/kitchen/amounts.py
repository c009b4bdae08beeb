from fractions import Fraction


def format_amount(amount: str, unit: str) -> str:
    """An amount as it is printed in a recipe.

    >>> format_amount("2", "tsp")
    '2 tsp'
    """
    return f"{float(Fraction(amount)):g} {unit}"
