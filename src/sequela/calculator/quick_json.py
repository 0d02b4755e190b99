"""Routes that parse JSON with pydantic's parser. Python's own would take as long as the predictions."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json


class _Request(Request):
    async def json(self) -> Any:
        try:
            return from_json(await self.body())
        except ValueError:  # FastAPI explains only the errors of Python's parser, which also reads a BOM.
            return await super().json()


class QuickJsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_quickly(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return handle_quickly
