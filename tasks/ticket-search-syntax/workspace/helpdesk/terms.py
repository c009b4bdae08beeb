FIELDS = ("status", "team")


def title_contains(text):
    return lambda ticket: text.casefold() in ticket["title"].casefold()


def field_is(field, value):
    return lambda ticket: ticket[field].casefold() == value.casefold()
