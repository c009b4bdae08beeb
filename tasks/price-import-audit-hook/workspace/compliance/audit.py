import sqlite3
from contextlib import contextmanager

LARGEST_CHANGE = 50

_SCHEMA = """
CREATE TABLE audit_log (change INTEGER, actor TEXT, reason TEXT, sku TEXT, old INTEGER, new INTEGER);
CREATE TRIGGER audit_price AFTER UPDATE OF cents ON products BEGIN
    INSERT INTO audit_log
    VALUES (audit_admit(), audit_field('actor'), audit_field('reason'), OLD.sku, OLD.cents, NEW.cents);
END;
CREATE TRIGGER audit_delete BEFORE DELETE ON products BEGIN
    SELECT audit_refuse();
END;
"""


class AuditViolation(Exception):
    pass


class AuditedConnection(sqlite3.Connection):
    current = None
    changes_opened = 0
    _violation = None

    def install_hook(self):
        self.create_function("audit_admit", 0, self._admit)
        self.create_function("audit_field", 1, lambda name: self.current[name])
        self.create_function("audit_refuse", 0, lambda: self._refuse("products cannot be deleted"))
        self.executescript("PRAGMA recursive_triggers = ON;" + _SCHEMA)

    def execute(self, *args):
        with self._explained():
            return super().execute(*args)

    def executemany(self, *args):
        with self._explained():
            return super().executemany(*args)

    def _admit(self):
        if self.current is None:
            self._refuse("price written outside a change")
        self.current["rows"] += 1
        if self.current["rows"] > LARGEST_CHANGE:
            self._refuse("change is too large to review")
        return self.changes_opened

    def _refuse(self, why):
        self._violation = AuditViolation(why)
        raise self._violation

    @contextmanager
    def _explained(self):
        """SQLite reports a callback's exception without its message."""
        self._violation = None
        try:
            yield
        except sqlite3.OperationalError as error:
            raise self._violation or error from None


@contextmanager
def change(db, actor, reason):
    db.changes_opened += 1
    db.current = {"actor": actor, "reason": reason, "rows": 0}
    try:
        yield
    finally:
        db.current = None
