from checkout import ratewise


def tax_on(cents: int, basis_points: int) -> int:
    return (cents * basis_points + 5000) // 10000


def order_total(goods: int, shipping: int, zip_code: str) -> int:
    quote = ratewise.quote(zip_code)
    return goods + shipping + tax_on(goods, quote["basis_points"])
