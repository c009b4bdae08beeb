from rota.shifts import paid_minutes


def test_ward_a_day_shift():
    assert paid_minutes("2024-06-11T07:00", "2024-06-11T15:30") == 480


def test_ward_a_march_night():
    assert paid_minutes("2024-03-30T21:00", "2024-03-31T07:30") == 540


def test_ward_b_october_night():
    assert paid_minutes("2023-10-28T20:00", "2023-10-29T08:00") == 750


def test_ward_c_october_night():
    assert paid_minutes("2024-10-26T22:00", "2024-10-27T06:30") == 480


def test_pharmacy_short_call_out():
    assert paid_minutes("2024-10-27T00:15", "2024-10-27T01:45") == 150
