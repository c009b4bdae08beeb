from tracking.status import COURIERS, status, triggers_refund


def test_parcelway():
    assert status("parcelway", "POD") == "delivered"
    assert triggers_refund("parcelway", "WOF")


def test_swiftline_trial_parcel():
    assert status("swiftline", "E07") == "accepted"
    assert status("swiftline", "E31") == "in-transit"
    assert status("swiftline", "E12") == "delivered"


def test_swiftline_is_complete():
    assert len(COURIERS["swiftline"]) == 46
