from tools import example_coverage


def test_examples_cover_the_package():
    assert example_coverage.main() == 0
