"""Every rule of the installed detectors."""

from redhand import plugins
from redhand.analysis.engine import load_detector
from redhand.analysis.protocol import Rule
from redhand.model import Kind


def all_rules() -> list[tuple[Kind, Rule]]:
    detectors = map(load_detector, plugins.names("detectors"))
    return [(detector.kind, rule) for detector in detectors for rule in detector.rules]
