from invoicing.vat import line_vat


def totals(lines: list[tuple[int, str]]) -> dict[str, int]:
    net = sum(amount for amount, _ in lines)
    vat = sum(line_vat(amount, category) for amount, category in lines)
    return {"net": net, "vat": vat, "gross": net + vat}
