from accesslog import AccessLog


class ErasureRefused(Exception):
    pass


class Registry:
    def __init__(self):
        self.log = AccessLog()
        self.records = {}
        self.appointments = []

    def register(self, staff, patient_id, details):
        self.records[patient_id] = details
        self.log.append(staff, "register", patient_id)

    def book(self, staff, patient_id, day):
        """`day` is written YYYY-MM-DD."""
        self.appointments.append((patient_id, day))
        self.log.append(staff, "book", patient_id)

    def erase(self, staff, patient_id, today):
        if patient_id not in self.records:
            raise KeyError(patient_id)
        days = [day for patient, day in self.appointments if patient == patient_id]
        if any(day >= today for day in days):
            self.log.append(staff, "erase-refused", patient_id)
            raise ErasureRefused(f"{patient_id} has an appointment to come")
        del self.records[patient_id]
        self.appointments = [entry for entry in self.appointments if entry[0] != patient_id]
        self.log.append(staff, "erase", patient_id)
        return len(days)
