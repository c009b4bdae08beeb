from handles import canonical


def test_at_sign_is_dropped():
    assert canonical("@build_bot") == "build_bot"


def test_pasted_with_spaces():
    assert canonical(" @Build_Bot\n") == "build_bot"


def test_dots_are_kept():
    assert canonical("Night.Owl") == "night.owl"
