from clinic.registry import ErasureRefused, Registry


def erase(appointments, patient_id, today):
    registry = Registry()
    for patient in ("A", "B"):
        registry.register("desk", patient, {})
    for patient, day in appointments:
        registry.book("desk", patient, day)
    before = registry.log.entries()
    try:
        answer = registry.erase("dpo", patient_id, today)
    except (ErasureRefused, KeyError) as error:
        answer = type(error).__name__
    after = registry.log.entries()
    return {
        "answer": answer,
        "records": sorted(registry.records),
        "appointments": registry.appointments,
        "entries_lost": [entry for entry in before if entry not in after],
        "logged": after[len(before) :],
    }
