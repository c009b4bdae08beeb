from mailer.dedupe import migrate
from mailer.schema import create


def run(subscribers, deliveries, then_add=None):
    db = create()
    with db:
        db.executemany("INSERT INTO subscribers VALUES (?, ?, ?)", subscribers)
        db.executemany("INSERT INTO deliveries VALUES (?, ?)", deliveries)
    deleted = migrate(db)
    if then_add:
        db.execute("INSERT INTO subscribers (email) VALUES (?)", [then_add])
    return [
        deleted,
        sorted(db.execute("SELECT id, email, unsubscribed FROM subscribers")),
        sorted(db.execute("SELECT subscriber, issue FROM deliveries")),
    ]
