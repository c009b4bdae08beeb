"""Valid Go that tree-sitter-go 0.25 does not parse."""

from collections.abc import Iterator

from ..recovery import Gaps, StandIn, at, matching


def _known(data: bytes) -> Iterator[StandIn]:
    # The grammar wants a type here, but `new` takes values since Go 1.26.
    pattern = rb"(?<![\w.])(new)\((?!\[|(?:map|struct|chan|func|interface)\b)"
    yield from matching(data, pattern, b"any", at("identifier"))


GAPS = Gaps(_known, lambda data, root: ())
