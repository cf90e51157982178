"""A mock recogniser, and a client that behaves as Home Assistant's does. Both are built on the wyoming library."""

import asyncio
import contextlib
from functools import partial

from wyoming.asr import Transcribe, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event
from wyoming.server import AsyncEventHandler, AsyncServer

from tests.harness import PATIENCE, RATE, pcm

TEXT = " Turn on the light."
INFO = Event("info", {"asr": [{"name": "mock"}], "from_a_later_version": [1, "ü"]})


class Recogniser(AsyncEventHandler):
    """Streams its transcript. `received` gains every event, and `text` may be None for one that dies instead.

    At an `answer-now` event it does what a recogniser with its own endpointing does when the speech ends.
    """

    def __init__(self, received, text, *streams):
        super().__init__(*streams)
        self._received, self._text = received, text

    async def handle_event(self, event):
        self._received.append(event)
        if event.type == "describe":
            await self.write_event(INFO)
        elif event.type == "audio-start":
            await self.write_event(TranscriptStart().event())
            await self.write_event(TranscriptChunk(" Turn").event())
        elif event.type in ("audio-stop", "answer-now"):
            if self._text is None:
                return False
            await self.write_event(Event("transcript", {"text": self._text, "context": {"theirs": 1}, "words": []}))
            await self.write_event(TranscriptStop().event())
        return True


@contextlib.asynccontextmanager
async def recogniser(uri, text=TEXT):
    received, server = [], AsyncServer.from_uri(uri)
    await server.start(partial(Recogniser, received, text))
    try:
        yield received
    finally:
        await server.stop()


def command(samples, rate=RATE, chunk_bytes=2048):
    audio, channels = pcm(samples), samples[0].size
    chunks = [audio[start : start + chunk_bytes] for start in range(0, len(audio), chunk_bytes)]
    middle = [AudioChunk(rate, 2, channels, chunk) for chunk in chunks]
    return [each.event() for each in (Transcribe(language="en"), AudioStart(rate, 2, channels), *middle, AudioStop())]


async def answers(client, last="transcript-stop", count=1):
    """Until that many of that event, or the end."""
    events = []
    while count and (event := await asyncio.wait_for(client.read_event(), PATIENCE)):
        events.append(event)
        count -= event.type == last
    return events


async def ask(uri, events, **until):
    """Send everything, and only then read."""
    async with AsyncClient.from_uri(uri) as client:
        for event in events:
            await client.write_event(event)
        return await answers(client, **until)


async def transcript(uri, samples, **options):
    return (await ask(uri, command(samples, **options), last="transcript"))[-1].data
