"""One browser's WebSocket. Out go JSON arrays of the daemon's messages and the page's own; in come requests."""

import asyncio
import logging
import threading
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from tractd.errors import TractdError
from tractd.web.handlers import Request, RequestHandlers

SEND_SECONDS = 1 / 60
PEOPLE_SECONDS = 1.0  # commands change the store too

log = logging.getLogger(__name__)


class Asked(msgspec.Struct):
    id: int  # repeated in the progress and the reply
    request: Request


class Connection:
    def __init__(self, socket: web.WebSocketResponse, queue: deque[bytes], handlers: RequestHandlers) -> None:
        self._socket, self._queue, self._handlers = socket, queue, handlers
        self._caught_up = asyncio.Event()

    async def run(self) -> None:
        """Until the browser leaves."""
        chores = [asyncio.create_task(self._forward()), asyncio.create_task(self._watch_people())]
        try:
            await self._take_requests()
        finally:
            for chore in chores:
                chore.cancel()

    async def _take_requests(self) -> None:
        """One at a time. The next request ends a recording, and so does leaving."""
        stop, answering = threading.Event(), None
        try:
            async for message in self._socket:
                if message.type is not WSMsgType.TEXT:
                    break
                if not message.data:
                    self._caught_up.set()
                    continue
                stop.set()
                if answering:
                    await answering
                stop = threading.Event()
                answering = asyncio.create_task(self._answer(message.data, stop))
        finally:
            stop.set()

    async def _answer(self, text: str, stop: threading.Event) -> None:
        reply: dict[str, Any] = {"topic": "reply"}
        try:
            asked = msgspec.json.decode(text, type=Asked)
            reply["id"] = asked.id
            watch = partial(self._progress, asked.id, stop)
            reply["result"] = await asyncio.to_thread(self._handlers.do, asked.request, watch)
        except (msgspec.DecodeError, RecursionError) as error:
            reply["error"] = f"malformed request ({error}); reload the page"
        except TractdError as error:
            reply["error"] = str(error)
        except Exception:  # the person must not be left waiting for a reply
            log.exception("a request from the page failed")
            reply["error"] = "something went wrong; the terminal that runs tractd says what"
        await self._send_people()
        await self._send(msgspec.json.encode(reply))

    def _progress(self, request_id: int, stop: threading.Event, share: float) -> None:
        if stop.is_set():
            raise TractdError("the recording was cancelled")
        self._queue.append(msgspec.json.encode({"topic": "progress", "id": request_id, "share": share}))

    async def _forward(self) -> None:
        """The browser answers each array with an empty message. Waiting for it keeps a slow one in the present."""
        while True:
            await asyncio.sleep(SEND_SECONDS)
            if self._queue:
                self._caught_up.clear()
                await self._send(*(self._queue.popleft() for _ in range(len(self._queue))))
                await self._caught_up.wait()

    async def _watch_people(self) -> None:
        while True:
            await self._send_people()
            await asyncio.sleep(PEOPLE_SECONDS)

    async def _send_people(self) -> None:
        try:
            found: dict[str, Any] = {"people": await asyncio.to_thread(self._handlers.people)}
        except TractdError as error:
            found = {"people": [], "error": str(error)}
        await self._send(msgspec.json.encode({"topic": "people", **found}))

    async def _send(self, *messages: bytes) -> None:
        with suppress(ConnectionError):  # the reading side sees that the browser has left
            await self._socket.send_str(f"[{b','.join(messages).decode()}]")
