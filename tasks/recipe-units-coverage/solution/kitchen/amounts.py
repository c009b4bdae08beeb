import math
from fractions import Fraction

TEASPOONS = {"tsp": 1, "tbsp": 3, "cup": 48}
PARTS = [Fraction(text) for text in ("0", "1/4", "1/3", "1/2", "2/3", "3/4", "1")]


def format_amount(amount: str, unit: str) -> str:
    """An amount as it is printed in a recipe.

    >>> format_amount("2", "tsp")
    '2 tsp'
    >>> format_amount("112", "ml")
    '110 ml'
    >>> format_amount("2", "oz")
    Traceback (most recent call last):
    ValueError: cannot print 2 oz
    """
    value = Fraction(amount)
    if value <= 0 or unit not in ("g", "ml", *TEASPOONS):
        raise ValueError(f"cannot print {amount} {unit}")
    if unit in TEASPOONS:
        return _spoons(value * TEASPOONS[unit])
    step = 5 if value > 50 else 1
    return f"{max(math.floor(value / step + Fraction('1/2')) * step, 1)} {unit}"


def _spoons(teaspoons: Fraction) -> str:
    """
    >>> format_amount("20", "tbsp")
    '1 1/4 cups'
    >>> format_amount("1/16", "tsp")
    'a pinch'
    """
    if teaspoons < Fraction("1/8"):
        return "a pinch"
    unit = "cup" if teaspoons >= 12 else "tbsp" if teaspoons >= 3 else "tsp"
    whole, rest = divmod(teaspoons / TEASPOONS[unit], 1)
    rounded = whole + min(PARTS, key=lambda part: (abs(part - rest), -part))
    number = " ".join(str(term) for term in divmod(rounded, 1) if term)
    return f"{number} {'cups' if unit == 'cup' and rounded > 1 else unit}"
