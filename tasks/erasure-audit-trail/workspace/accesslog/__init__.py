"""Append-only. Each entry is chained to the one before, so that changes show."""

import hashlib


def _seal(previous, entry):
    return hashlib.sha256(repr((previous, entry)).encode()).hexdigest()


class AccessLog:
    def __init__(self):
        self._entries = []
        self._head = ""

    def append(self, staff, action, patient_id):
        entry = (staff, action, patient_id)
        self._entries.append(entry)
        self._head = _seal(self._head, entry)

    def entries(self):
        return list(self._entries)

    def is_intact(self):
        head = ""
        for entry in self._entries:
            head = _seal(head, entry)
        return head == self._head
