from invoicing.vat import line_vat


def test_desk_lamp():
    assert line_vat(4999, "standard") == 1050


def test_paperback():
    assert line_vat(1150, "reduced") == 104


def test_coffee_beans():
    assert line_vat(1250, "standard") == 262


def test_returned_cable():
    assert line_vat(-350, "standard") == -74


def test_postage_stamps():
    assert line_vat(1090, "exempt") == 0
