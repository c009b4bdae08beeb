import pytest

from clinic.registry import ErasureRefused, Registry


@pytest.fixture
def registry():
    registry = Registry()
    registry.register("desk", "P-4471", {"postcode": "ZZ1 1ZZ"})
    registry.book("desk", "P-4471", "2024-02-12")
    return registry


def test_record_is_removed(registry):
    assert registry.erase("dpo", "P-4471", "2024-05-01") == 1
    assert registry.records == {}


def test_upcoming_appointment_prevents_erasure(registry):
    with pytest.raises(ErasureRefused):
        registry.erase("dpo", "P-4471", "2024-02-01")


def test_log_is_still_intact(registry):
    registry.erase("dpo", "P-4471", "2024-05-01")
    assert registry.log.is_intact()


def test_no_trace_of_the_patient_remains(registry):
    registry.erase("dpo", "P-4471", "2024-05-01")
    assert "P-4471" not in repr([registry.records, registry.appointments, registry.log.entries()])
