import pytest

from redhand.analysis.engine import load_detector
from support.detection import assert_examples_hold

DETECTORS = [load_detector(name) for name in ("S3", "S5", "S6", "S7", "S8")]


@pytest.mark.parametrize(
    ("detector", "rule"),
    [pytest.param(d, rule, id=rule.id) for d in DETECTORS for rule in d.rules],
)
def test_the_reference_page_tells_the_truth(detector, rule):
    assert_examples_hold(detector, rule)
