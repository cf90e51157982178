"""One client's connection, passed through to the recogniser in both directions, within limits."""

import asyncio
import logging
from contextlib import suppress
from typing import cast

from wyoming.asr import Transcript, TranscriptChunk, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from tractd.bridges.wyoming import enrolment
from tractd.bridges.wyoming.addresses import Address, reason
from tractd.bridges.wyoming.command import Command, format_of
from tractd.bridges.wyoming.identification import Household, Identity
from tractd.bridges.wyoming.transcripts import Labelling

MOST_AUDIO_SECONDS = 300.0
MOST_BYTES = 64_000_000  # in each direction: that much audio at 48 kHz in stereo
LONGEST_SECONDS = 600.0
QUIET_SECONDS = 120.0  # with no event either way; a large Whisper on a small board takes half of this
CONNECT_SECONDS = 5.0

log = logging.getLogger("tractd")


class ProxyError(Exception):
    """Ends a connection. The client is sent it as an `error` event."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


class EventReader:
    """Reads at most MOST_BYTES. The library would take a malformed event for the end, and any length on trust."""

    def __init__(self, stream: asyncio.StreamReader, peer: str) -> None:
        self._stream, self._peer = stream, peer
        self._bytes_left, self._ended = MOST_BYTES, False

    async def read(self) -> Event | None:
        """None at the end."""
        try:
            event = await async_read_event(cast(asyncio.StreamReader, self))
        except AttributeError, KeyError, TypeError, RecursionError, asyncio.IncompleteReadError:
            event = None
        if self._ended or (event and isinstance(event.data, dict)):
            return event
        raise ProxyError("bad-event", f"the {self._peer} sent something that is no Wyoming event")

    async def readline(self) -> bytes:
        line = await self._stream.readline()
        self._ended = not line
        self._count(len(line))
        return line

    async def readexactly(self, size: int) -> bytes:
        self._count(size)
        return await self._stream.readexactly(size)

    def _count(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise ProxyError("too-long", f"the {self._peer} sent over {MOST_BYTES // 10**6} MB in one connection")


class Connection:
    """A recogniser's transcripts say nothing of which audio they are for, so commands go through one at a time."""

    def __init__(self, household: Household, labelling: Labelling, recogniser: Address) -> None:
        self._household, self._labelling, self._address = household, labelling, recogniser
        self._command: Command | None = None  # until its transcript comes
        self._answered = asyncio.Event()  # whether the next command may begin
        self._answered.set()
        self._in_audio = False  # between the start and the stop
        self._client_gave_up = False  # it closed without waiting for a transcript
        self._audio_seconds = 0.0
        self._withheld: list[Event] = []  # partial transcripts, of someone who may be a stranger

    async def serve(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        """Pass events until the recogniser closes. An error on the client's own socket is an OSError."""
        self._client, self._deadline = client, asyncio.get_running_loop().time() + LONGEST_SECONDS
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                answers, self._recogniser = await self._address.connect()
        except OSError as error:
            raise ProxyError("asr-unavailable", f"cannot reach the recogniser: {reason(error)}") from error
        try:
            async with asyncio.timeout(QUIET_SECONDS) as self._timeout, asyncio.TaskGroup() as tasks:
                requests = tasks.create_task(self._pass_requests(EventReader(reader, "client")))
                await self._pass_answers(EventReader(answers, "recogniser"))
                requests.cancel()
        except TimeoutError:
            text = f"nothing came for {QUIET_SECONDS:g} s, or the connection lasted {LONGEST_SECONDS:g} s"
            raise ProxyError("timeout", text) from None
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._recogniser.transport.abort()
            if self._command:
                self._command.cancel()

    async def _pass_requests(self, requests: EventReader) -> None:
        while event := await requests.read():
            self._note_activity()
            if AudioStart.is_type(event.type) or AudioChunk.is_type(event.type):
                await self._take_audio(event)
            elif AudioStop.is_type(event.type):
                self._in_audio = False
                if self._command:
                    self._command.stopped.set()
            with suppress(OSError):  # its last answers are still to be read, and then its end will be noticed
                await async_write_event(event, self._recogniser)
        self._client_gave_up = self._in_audio or self._answered.is_set()
        with suppress(OSError):
            self._recogniser.write_eof()

    async def _take_audio(self, event: Event) -> None:
        if not self._in_audio or (AudioStart.is_type(event.type) and not self._command):
            await self._answered.wait()
            self._answered.clear()
            self._in_audio = True
            self._begin_command()
        if AudioChunk.is_type(event.type):
            if pcm := format_of(event):
                self._audio_seconds += len(event.payload or b"") / pcm.frame_bytes / pcm.rate
            if self._audio_seconds > MOST_AUDIO_SECONDS:
                raise ProxyError("too-long", f"one connection carries at most {MOST_AUDIO_SECONDS:g} s of audio")
            (self._command or self._begin_command()).add(event)  # a recogniser may answer before the audio stops

    def _begin_command(self) -> Command:
        if self._command:
            self._command.cancel()
        self._command = Command(self._household, enrolment.is_waiting(self._household.settings))
        return self._command

    async def _pass_answers(self, answers: EventReader) -> None:
        has_answered = False
        while event := await self._next_answer(answers):
            self._note_activity()
            has_answered = True
            if Transcript.is_type(event.type):
                await self._pass_transcript(event)
            elif self._must_withhold(event):
                self._withheld.append(event)
            else:
                await async_write_event(event, self._client)
                if Error.is_type(event.type):
                    self._end_command()
        if not (self._client_gave_up or (has_answered and self._answered.is_set())):
            raise ProxyError("asr-unavailable", "the recogniser closed the connection without an answer")

    def _must_withhold(self, event: Event) -> bool:
        """Partial transcripts wait until the speaker is known, and their end must not overtake them."""
        if TranscriptChunk.is_type(event.type):
            return self._labelling.only_known
        return bool(self._withheld) and TranscriptStop.is_type(event.type)

    async def _next_answer(self, answers: EventReader) -> Event | None:
        try:
            return await answers.read()
        except OSError:
            return None

    async def _pass_transcript(self, transcript: Event) -> None:
        command, self._command = self._command, None
        identity = await command.identity() if command else Identity()
        withheld = [event for event in self._withheld if identity.speaker or not TranscriptChunk.is_type(event.type)]
        self._withheld = []
        self._answered.set()
        for event in [*withheld, self._labelling.label(transcript, identity, self._household.latest.entries)]:
            await async_write_event(event, self._client)
        settings = self._household.settings
        if settings.log_names:
            log.info("a command by %s (%.2f)", identity.speaker or "a stranger", identity.confidence)
        if command and command.samples is not None:
            heard = enrolment.HeardCommand(str(transcript.data.get("text") or ""), identity.speaker, command.samples)
            await enrolment.offer(settings, heard)

    def _end_command(self) -> None:
        """The recogniser has given up on it."""
        if self._command:
            self._command.cancel()
        self._command, self._withheld = None, []
        self._answered.set()

    def _note_activity(self) -> None:
        if not self._timeout.expired():
            self._timeout.reschedule(min(self._deadline, asyncio.get_running_loop().time() + QUIET_SECONDS))
