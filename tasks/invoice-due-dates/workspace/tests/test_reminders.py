from receivables.reminders import reminder


def test_no_reminder_on_the_due_date():
    assert reminder("2024-03-04", "NET 30", "2024-04-03") is None


def test_final_reminder():
    assert reminder("2024-03-04", "NET 30", "2024-04-17") == "final"
