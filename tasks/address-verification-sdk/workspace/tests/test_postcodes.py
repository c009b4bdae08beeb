from dispatch.postcodes import normalise


def test_adds_the_space():
    assert normalise("3511ab") == "3511 AB"
