import re

from crm.columns import canonical
from crm.reader import read_rows

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


def import_contacts(text: str) -> dict:
    header, *rows = read_rows(text) or [[]]
    fields = [canonical(heading) for heading in header]
    contacts, rejected = [], []
    for number, row in enumerate(rows, start=1):
        contact = {"name": "", "email": "", "company": ""}
        contact.update((field, value) for field, value in zip(fields, row) if field)
        if EMAIL.fullmatch(contact["email"]):
            contacts.append(contact)
        else:
            rejected.append(number)
    return {"contacts": contacts, "rejected": rejected}
