from wiki.migrate import connect, upgrade

ROWS = [
    (12, "On-call handbook", "Ops,runbook"),
    (31, "Disk full", "ops, runbook,"),
    (32, "Postmortem template", "template,template"),
    (77, "Lunch places", ""),
]


def test_staging_rows_migrate():
    db = connect()
    upgrade(db, to=1)
    db.executemany("INSERT INTO pages VALUES (?, ?, ?)", ROWS)
    upgrade(db)
    assert db.execute("PRAGMA user_version").fetchone() == (2,)
    assert db.execute("SELECT count(*) FROM pages").fetchone() == (4,)
