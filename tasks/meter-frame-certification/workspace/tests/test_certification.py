from certification.kit import failures
from meterlink.frame import encode


def test_every_frame_conforms():
    assert failures(encode) == []
