"""The page's server: its files, a description of the models, and a WebSocket for each browser."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import msgspec
from aiohttp import WSCloseCode, web

from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.models.selection import Models
from tractd.web.access import LOOPBACK, AccessControl
from tractd.web.connection import Connection
from tractd.web.model import describe_models
from tractd.web.relay import Relay

STATIC = Path(__file__).with_name("static")
MOST_BROWSERS = 16
MOST_REQUEST_BYTES = 256_000  # room to name every sentence of a large reference
HEARTBEAT_SECONDS = 20.0
CLOSING_SECONDS = 0.5  # a browser that is asleep never answers


@asynccontextmanager
async def serving(settings: Settings, port: int = 0) -> AsyncIterator[str]:
    """Serve the page within this block, and give its address. Port 0 is any free one."""
    with _listen(port) as listener:
        access = AccessControl(listener.getsockname()[1])
        app = Site(settings).application(access)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_SECONDS)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield access.address
        finally:
            await runner.cleanup()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise TractdError(f"cannot listen on port {port}: {reason}; choose another --port, or leave it out") from error


class Site:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._models = msgspec.json.encode(describe_models(Models(settings).reference))
        self._sockets: set[web.WebSocketResponse] = set()

    def application(self, access: AccessControl) -> web.Application:
        app = web.Application(middlewares=[access.admit], client_max_size=MOST_REQUEST_BYTES)
        app.on_response_prepare.append(access.add_headers)
        app.on_shutdown.append(self._close_sockets)
        app.router.add_get(access.prefix, self._index)
        app.router.add_get(f"{access.prefix}model.json", self._model)
        app.router.add_get(f"{access.prefix}live", self._live)
        app.router.add_static(access.prefix, STATIC)
        return app

    async def _index(self, _request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _model(self, _request: web.Request) -> web.StreamResponse:
        return web.Response(body=self._models, content_type="application/json")

    async def _live(self, request: web.Request) -> web.StreamResponse:
        if len(self._sockets) >= MOST_BROWSERS:
            raise web.HTTPServiceUnavailable(text=f"At most {MOST_BROWSERS} pages can be open; close one.")
        live = web.WebSocketResponse(
            max_msg_size=MOST_REQUEST_BYTES, heartbeat=HEARTBEAT_SECONDS, timeout=CLOSING_SECONDS, compress=False
        )
        self._sockets.add(live)
        try:
            await live.prepare(request)
            with closing(Relay(self._settings)) as relay:
                await Connection(live, relay, self._settings).run()
        finally:
            self._sockets.remove(live)
        return live

    async def _close_sockets(self, _app: web.Application) -> None:
        goodbyes = [
            asyncio.wait_for(live.close(code=WSCloseCode.GOING_AWAY), CLOSING_SECONDS) for live in self._sockets
        ]
        await asyncio.gather(*goodbyes, return_exceptions=True)
