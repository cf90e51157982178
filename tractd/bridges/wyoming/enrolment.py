"""Hands the next few commands to someone who is enrolling, so that they are enrolled through a satellite's microphone.

The enrolling process listens on a private socket beside the store, and every proxy of that store offers it each
command. So nothing can be enrolled through the Wyoming port, and no audio leaves a proxy unless someone is waiting.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import NamedTuple

import numpy as np
from wyoming.event import Event, async_read_event, async_write_event

from tractd.bridges.wyoming.addresses import Address
from tractd.config.settings import Settings

OFFER_SECONDS = 5.0


class HeardCommand(NamedTuple):
    text: str
    speaker: str | None  # as identified, if they were
    samples: np.ndarray  # conditioned


def _address(settings: Settings) -> Address:
    return Address(path=settings.store_path.with_name("enrolling"))


def is_waiting(settings: Settings) -> bool:
    return os.path.lexists(_address(settings).path or "")


async def offer(settings: Settings, command: HeardCommand) -> None:
    """The proxy's side. Nothing happens if the enrolment has ended meanwhile."""
    event = Event("command", {"text": command.text, "speaker": command.speaker}, command.samples.tobytes())
    with suppress(OSError):
        async with asyncio.timeout(OFFER_SECONDS):
            _, writer = await _address(settings).connect()
            with closing(writer):
                await async_write_event(event, writer)


@asynccontextmanager
async def heard_commands(settings: Settings) -> AsyncIterator[asyncio.Queue[HeardCommand]]:
    """The commands that begin within this block."""
    commands: asyncio.Queue[HeardCommand] = asyncio.Queue()

    async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError):
            if event := await async_read_event(reader):
                samples = np.frombuffer(event.payload or b"", np.float32)
                commands.put_nowait(HeardCommand(event.data["text"], event.data["speaker"], samples))

    settings.store_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.umask(0o077)
    async with _address(settings).listening(receive):
        yield commands
