from tools.complexity import problems


def test_no_function_is_too_complex():
    assert problems() == []
