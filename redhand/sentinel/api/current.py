"""Gives a route the stack that it serves."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request

if TYPE_CHECKING:
    from redhand.sentinel.service import Service
else:
    Service = Any


async def _stack(request: Request) -> Service:
    stack: Service = request.app.state.stack
    return stack


Current = Annotated[Service, Depends(_stack)]
