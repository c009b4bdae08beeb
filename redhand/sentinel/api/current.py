"""Gives a route the stack that it serves."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request

if TYPE_CHECKING:
    from redhand.sentinel.stack import Stack
else:
    Stack = Any


async def _stack(request: Request) -> Stack:
    stack: Stack = request.app.state.stack
    return stack


Current = Annotated[Stack, Depends(_stack)]
