import sqlite3

from compliance.audit import AuditedConnection


def create(path=":memory:"):
    db = sqlite3.connect(path, factory=AuditedConnection)
    db.execute("CREATE TABLE products (sku TEXT PRIMARY KEY, cents INTEGER CHECK (cents > 0))")
    db.install_hook()
    return db


def prices(db):
    return dict(db.execute("SELECT sku, cents FROM products"))
