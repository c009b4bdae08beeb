from catalogue.db import create, prices
from catalogue.supplier_import import import_prices
from compliance.audit import AuditViolation


def small(existing, rows):
    db = _filled(existing)
    try:
        answer = import_prices(db, "feed.csv", [tuple(row) for row in rows])
    except ValueError:
        answer = "refused"
    db.rollback()
    log = db.execute("SELECT actor, reason, sku, old, new FROM audit_log ORDER BY sku").fetchall()
    return {"answer": answer, "prices": prices(db), "log": log}


def large(count, limit):
    db = _filled({f"S{n}": 100 for n in range(count)})
    import_prices(db, "feed.csv", [(f"S{n}", 101) for n in range(count)])
    sizes = [size for (size,) in db.execute("SELECT count(*) FROM audit_log GROUP BY change")]
    return {
        "logged": sum(sizes),
        "too_large": [size for size in sizes if size > limit],
        "total": sum(prices(db).values()),
    }


def write_after_import():
    db = _filled({"A": 100})
    import_prices(db, "feed.csv", [("A", 101)])
    try:
        db.execute("UPDATE products SET cents = 1")
    except AuditViolation as violation:
        return str(violation)
    return "written"


def _filled(existing):
    db = create()
    with db:
        db.executemany("INSERT INTO products VALUES (?, ?)", existing.items())
    return db
