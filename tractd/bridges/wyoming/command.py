"""One spoken command: its speaker is identified on a side thread while its audio goes on to the recogniser."""

import asyncio
import logging
from itertools import groupby
from operator import itemgetter

import numpy as np
from wyoming.event import Event

from tractd.bridges.wyoming.identification import CommandStream, Household, Identity
from tractd.dsp.pcm import PcmFormat
from tractd.errors import TractdError

ENCODINGS = {1: "U8", 2: "S16_LE", 3: "S24_3LE", 4: "S32_LE"}  # by bytes in a sample, as in WAV
BATCH_SECONDS = 0.2  # waking a thread costs more than the arithmetic of one chunk
VERDICT_SECONDS = 10.0  # the longest that a transcript waits for its name

log = logging.getLogger("tractd")


def format_of(chunk: Event) -> PcmFormat | None:
    """None if an audio chunk states no format that can be decoded."""
    match chunk.data:
        case {"rate": int(rate), "width": int(width), "channels": int(channels)} if min(rate, channels) > 0:
            return PcmFormat(ENCODINGS[width], rate, channels) if width in ENCODINGS else None
    return None


class Command:
    def __init__(self, household: Household, for_enrolment: bool) -> None:
        self.for_enrolment = for_enrolment  # whether someone was waiting to enrol when it began
        self.stopped = asyncio.Event()
        self.samples: np.ndarray | None = None  # conditioned, once it has been identified for an enrolment
        self._household = household
        self._stream: CommandStream | None = None
        self._waiting: list[tuple[PcmFormat | None, bytes]] = []
        self._identifying = asyncio.create_task(self._identify())

    def add(self, chunk: Event) -> None:
        if not self._identifying.done():
            self._waiting.append((format_of(chunk), chunk.payload or b""))

    async def identity(self) -> Identity:
        """Of the audio so far. Nobody is named if identification fails or takes too long."""
        self.stopped.set()
        try:
            return await asyncio.wait_for(self._identifying, VERDICT_SECONDS)
        except TimeoutError:
            log.warning("a command's speaker was not identified within %g s", VERDICT_SECONDS)
            return Identity()

    def cancel(self) -> None:
        self._identifying.cancel()

    async def _identify(self) -> Identity:
        stopping = asyncio.create_task(self.stopped.wait())
        try:
            while True:
                await asyncio.wait([stopping], timeout=BATCH_SECONDS)
                chunks, self._waiting = self._waiting, []
                if identity := await asyncio.to_thread(self._analyse, chunks, self.stopped.is_set()):
                    return identity
        except TractdError as error:
            log.warning("a command's speaker was not identified: %s", error)
        except Exception:  # the transcript must arrive all the same
            log.exception("a command's speaker was not identified")
        finally:
            stopping.cancel()
        return Identity()

    def _analyse(self, chunks: list[tuple[PcmFormat | None, bytes]], last: bool) -> Identity | None:
        for pcm, same_format in groupby(chunks, itemgetter(0)):
            if pcm is None:
                raise TractdError("its audio states no rate, channels and width of 1 to 4 bytes")
            self._stream = self._stream or CommandStream(self._household, pcm)
            self._stream.push(pcm, b"".join(audio for _, audio in same_format))
        if not last:
            return None
        if not self._stream:
            return Identity()
        identity = self._stream.finish()
        self.samples = self._stream.samples if self.for_enrolment else None
        return identity
