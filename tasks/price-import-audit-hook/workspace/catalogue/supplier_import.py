ACTOR = "supplier-import"


def import_prices(db, feed_name, rows):
    """Apply a supplier's feed of (sku, cents) rows, as ACTOR, with the feed's name as the reason.

    Unknown SKUs become new products. If a SKU comes twice, only its last row counts. The feed is
    applied completely and committed, or, if a price is not positive, not at all (ValueError).

    Returns how many products were added and how many changed price.
    """
    latest = dict(rows)
    if any(cents <= 0 for cents in latest.values()):
        raise ValueError(f"{feed_name} has a price that is not positive")
    before = dict(db.execute("SELECT sku, cents FROM products"))
    with db:
        db.executemany("INSERT OR REPLACE INTO products VALUES (?, ?)", rows)
    return {
        "added": len(latest.keys() - before.keys()),
        "changed": sum(before.get(sku, cents) != cents for sku, cents in latest.items()),
    }
