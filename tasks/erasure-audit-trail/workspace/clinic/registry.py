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
        raise NotImplementedError
