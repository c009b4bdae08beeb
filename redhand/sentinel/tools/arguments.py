"""Argument types that several tools share."""

from typing import Annotated

from pydantic import AfterValidator, Field

from redhand.sentinel.addresses import target_of

Target = Annotated[
    str,
    Field(max_length=64, description="An address or a CIDR range. An IPv6 address means its /64."),
    AfterValidator(target_of),
]
Confidence = Annotated[
    float,
    Field(ge=0, le=1, description="How sure you are, from 0 to 1. A low value waits for a person."),
]
Duration = Annotated[float, Field(gt=0, le=30 * 86400, description="Seconds until it ends.")]
Reason = Annotated[str, Field(max_length=2000, description="One sentence, for the audit trail.")]
UserAgent = Annotated[
    str | None,
    Field(max_length=200, description="Only this user agent, for an address that others share."),
]
