"""Gives a route the components that it serves."""

from typing import Annotated

from fastapi import Depends, Request

from redhand.sentinel.components import Components


async def _components(request: Request) -> Components:
    components: Components = request.app.state.stack
    return components


Current = Annotated[Components, Depends(_components)]
