from orderevents.conformance import violations


def test_reports_a_missing_field():
    assert violations({}, {"type": "object", "required": ["id"]}) == ["event.id is missing"]
