from meterlink.frame import encode


def test_example_from_the_specification():
    assert encode(1, [3]) == "7E 00 01 01 06 FF 7E"
