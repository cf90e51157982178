"""One browser's WebSocket. Out go JSON arrays of the daemon's messages and the page's own; in come requests."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.web.handlers import PeopleHandlers, PeopleRequest
from tractd.web.practice.handlers import PracticeHandlers
from tractd.web.practice.requests import PracticeRequest
from tractd.web.relay import QUEUED_MESSAGES, Relay

SEND_SECONDS = 1 / 60
PEOPLE_SECONDS = 1.0  # commands change the store too
MOST_WAITING_REQUESTS = 32  # past this, no more are read until some are answered

log = logging.getLogger(__name__)


class Envelope(msgspec.Struct):
    id: int  # repeated in the progress and the reply
    request: PeopleRequest | PracticeRequest


class Connection:
    """Requests about people are answered in turn, and so are those about practice. Neither waits for the other."""

    def __init__(self, socket: web.WebSocketResponse, relay: Relay, settings: Settings) -> None:
        self._socket, self._relay = socket, relay
        self._own: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)  # apart, so that a flood of frames loses no verdict
        self._people = PeopleHandlers(settings)
        self._practice = PracticeHandlers(settings, self._post)
        self._people_turn, self._practice_turn = asyncio.Lock(), asyncio.Lock()
        self._stop_recording = threading.Event()
        self._caught_up = True
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Until the browser leaves."""
        senders = [asyncio.create_task(self._forward()), asyncio.create_task(self._watch_people())]
        try:
            async for message in self._socket:
                if message.type is not WSMsgType.TEXT:
                    break
                if message.data:
                    await self._take(message.data)
                else:
                    self._caught_up = True
        finally:
            self._stop_recording.set()
            for sender in senders:
                sender.cancel()
            await asyncio.shield(self._close_practice())

    async def _take(self, text: str) -> None:
        try:
            envelope = msgspec.json.decode(text, type=Envelope)
        except (msgspec.DecodeError, RecursionError) as error:
            refusal = {"topic": "reply", "error": f"malformed request ({error}); reload the page"}
            await self._send(msgspec.json.encode(refusal))
            return
        if isinstance(envelope.request, PeopleRequest):
            self._stop_recording.set()  # the next request ends a recording or a download
            self._stop_recording = threading.Event()
            report = partial(self._report_progress, envelope.id, self._stop_recording)
            answer = self._answer(envelope.id, self._people_turn, partial(self._people.do, envelope.request, report))
        else:
            answer = self._answer(envelope.id, self._practice_turn, partial(self._practice.do, envelope.request))
        self._answering.add(task := asyncio.create_task(answer))
        task.add_done_callback(self._answering.discard)
        if len(self._answering) >= MOST_WAITING_REQUESTS:
            await asyncio.wait(self._answering, return_when=asyncio.FIRST_COMPLETED)

    async def _answer(self, request_id: int, turn: asyncio.Lock, work: Callable[[], Any]) -> None:
        reply: dict[str, Any] = {"topic": "reply", "id": request_id}
        async with turn:
            try:
                reply["result"] = await asyncio.to_thread(work)
            except TractdError as error:
                reply["error"] = str(error)
            except Exception:  # the person must not be left waiting for a reply
                log.exception("a request from the page failed")
                reply["error"] = "something went wrong; the terminal that runs tractd says what"
            if turn is self._people_turn:
                await self._send_people()
            await self._send(*_drained(self._own), msgspec.json.encode(reply))

    async def _close_practice(self) -> None:
        async with self._practice_turn:
            await asyncio.to_thread(self._practice.close)

    def _post(self, message: dict[str, Any]) -> None:
        """Send one of the page's own messages, from any thread."""
        self._own.append(msgspec.json.encode(message))

    def _report_progress(self, request_id: int, stop: threading.Event, share: float) -> None:
        if stop.is_set():
            raise TractdError("cancelled")
        self._post({"topic": "progress", "id": request_id, "share": share})

    async def _forward(self) -> None:
        """The browser answers each array with an empty message. Waiting for it keeps a slow one in the present."""
        while True:
            await asyncio.sleep(SEND_SECONDS)
            self._relay.receive()
            if self._caught_up and (messages := [*self._relay.take(), *_drained(self._own)]):
                self._caught_up = False
                await self._send(*messages)

    async def _watch_people(self) -> None:
        while True:
            await self._send_people()
            await asyncio.sleep(PEOPLE_SECONDS)

    async def _send_people(self) -> None:
        try:
            found = await asyncio.to_thread(self._people.people)
        except TractdError as error:
            found = {"people": [], "error": str(error)}
        await self._send(msgspec.json.encode({"topic": "people", **found}))

    async def _send(self, *messages: bytes) -> None:
        with suppress(ConnectionError):  # the reading side sees that the browser has left
            await self._socket.send_str(f"[{b','.join(messages).decode()}]")


def _drained(queue: deque[bytes]) -> list[bytes]:
    return [queue.popleft() for _ in range(len(queue))]
