from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    cents: int
    delivered: str
    category: str = "general"
    opened: bool = False
    faulty: bool = False
    final_sale: bool = False
    gift: bool = False
    receipt: bool = True
    member: bool = False
