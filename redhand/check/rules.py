"""Every rule of the installed detectors."""

from contextlib import suppress

from redhand import plugins
from redhand.analysis.engine import load_detector
from redhand.analysis.protocol import Rule
from redhand.model import Kind


def all_rules() -> list[tuple[Kind, Rule]]:
    rules: list[tuple[Kind, Rule]] = []
    for name in plugins.names("detectors"):
        with suppress(Exception):  # The engine reports a detector that does not load.
            detector = load_detector(name)
            rules += [(detector.kind, rule) for rule in detector.rules]
    return rules
