from updater.channels import offer


def test_stable_channel_sees_no_betas():
    assert offer("1.9.0", ["1.9.0", "1.9.1", "2.0.0-beta.1"]) == "1.9.1"


def test_up_to_date():
    assert offer("1.9.1", ["1.9.0", "1.9.1"]) is None
