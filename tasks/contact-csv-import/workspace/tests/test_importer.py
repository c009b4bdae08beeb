from crm.importer import import_contacts


def names(text):
    return [contact["name"] for contact in import_contacts(text)["contacts"]]


def test_plain_file():
    assert import_contacts("name,email\nFront Desk,desk@example.com\n") == {
        "contacts": [{"name": "Front Desk", "email": "desk@example.com", "company": ""}],
        "rejected": [],
    }


def test_semicolons_and_windows_line_ends():
    assert names("Name;E-mail\r\nSales;sales@example.com\r\n") == ["Sales"]


def test_quoted_comma():
    assert names('name,email\n"Billing, EMEA",emea@example.com\n') == ["Billing, EMEA"]


def test_byte_order_mark():
    assert names("\ufeffemail,name\nops@example.com,Ops\n") == ["Ops"]


def test_bad_address_is_reported():
    assert import_contacts("email\nok@example.com\nnot an address\n")["rejected"] == [2]
