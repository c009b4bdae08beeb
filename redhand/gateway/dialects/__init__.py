"""One file for each model API that the gateway speaks."""

from redhand.gateway.dialect import Dialect
from redhand.gateway.dialects.anthropic import Messages
from redhand.gateway.dialects.gemini import GenerateContent
from redhand.gateway.dialects.openai import Responses

DIALECTS: dict[str, Dialect] = {
    "anthropic": Messages(),
    "gemini": GenerateContent(),
    "openai": Responses(),
}
