from compliance.audit import LARGEST_CHANGE, change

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
    added = [(sku, cents) for sku, cents in latest.items() if sku not in before]
    changed = [(cents, sku) for sku, cents in latest.items() if before.get(sku, cents) != cents]
    with db:
        db.executemany("INSERT INTO products VALUES (?, ?)", added)
        for start in range(0, len(changed), LARGEST_CHANGE):
            with change(db, ACTOR, feed_name):
                batch = changed[start : start + LARGEST_CHANGE]
                db.executemany("UPDATE products SET cents = ? WHERE sku = ?", batch)
    return {"added": len(added), "changed": len(changed)}
