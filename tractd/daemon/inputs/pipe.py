"""Samples from a pipe: a WAV stream, or raw samples in a stated format.

Libraries read ahead into buffers of their own, which die with the process. This reader takes only whole sample
frames out of the pipe, so that a new capture process can carry on exactly where a killed one stopped.
"""

import os
import select
import struct
import sys
import time
from collections.abc import Callable, Iterator

from tractd import system
from tractd.daemon.inputs import NOTHING, WAIT_SECONDS, Chunk
from tractd.daemon.log import log
from tractd.daemon.shared_state import InputPosition
from tractd.dsp.pcm import PcmFormat
from tractd.errors import TractdError

STDIN = 0
PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
WAV_ENCODINGS = {  # by kind, bits that count, and bytes that hold them
    (PCM, 8, 1): "U8",
    (PCM, 16, 2): "S16_LE",
    (PCM, 24, 3): "S24_3LE",
    (PCM, 24, 4): "S24_LE",  # as arecord writes it
    (PCM, 32, 4): "S32_LE",
    (FLOAT, 32, 4): "FLOAT_LE",
    (FLOAT, 64, 8): "FLOAT64_LE",
}
LONGEST_HEADER_BYTES = 16_000_000  # room for cover art
UNKNOWN_SIZE = 0x7FFF0000  # programs that write to a pipe state a size of 0, or one from here up
ARECORD_SIZE = 2**31  # which arecord states, and stops at
HEADER_MARKS = (b"RIFF", b"RF64", b".snd", b"dns.")  # WAV and AU, which recorders write unless they are told not to
REMEDY = "pipe it through `ffmpeg -i - -f wav -`"


def read_header(descriptor: int, while_waiting: Callable[[], None]) -> tuple[PcmFormat, int]:
    """A WAV stream's format, and how many samples it has if other chunks follow them. With 0, they fill the pipe."""
    offset, pcm, long_sizes = 0, None, None

    def take(count: int) -> bytes:
        nonlocal offset
        if (offset := offset + count) > LONGEST_HEADER_BYTES:
            raise TractdError(f"the WAV header on standard input is over {LONGEST_HEADER_BYTES} bytes long; {REMEDY}")
        data = bytearray()
        while len(data) < count:
            while not _readable(descriptor):
                while_waiting()
            if not (more := os.read(descriptor, count - len(data))):
                raise TractdError("standard input ended before any audio; check the program that writes to it")
            data += more
        return bytes(data)

    riff, riff_size, wave = struct.unpack("<4sI4s", take(12))
    if riff not in (b"RIFF", b"RF64") or wave != b"WAVE":
        raise TractdError(f"standard input is not a WAV stream; give --raw for raw samples, or {REMEDY}")
    while True:
        name, size = struct.unpack("<4sI", take(8))
        if name == b"data":
            break
        body = take(size + size % 2)
        if name == b"fmt ":
            pcm = _format(body)
        elif name == b"ds64":
            long_sizes = struct.unpack_from("<qq", body.ljust(16, b"\0"))
    if pcm is None:
        raise TractdError(f"the WAV stream does not state its format; {REMEDY}")
    if size == ARECORD_SIZE:
        hours = size / pcm.frame_bytes / pcm.rate / 3600
        log.warning("arecord ends a WAV stream after %.1f hours; give it `-t raw`, and tractd `--raw %s`", hours, pcm)
    riff_size, size = long_sizes or (riff_size if riff_size < UNKNOWN_SIZE else 0, size)
    return pcm, size // pcm.frame_bytes if offset < offset + size <= riff_size else 0


def _format(body: bytes) -> PcmFormat:
    kind, channels, rate, _, frame_bytes, bits, subkind = struct.unpack_from("<HHIIHH8xH", body.ljust(26, b"\0"))
    kind = subkind if kind == EXTENSIBLE else kind
    if not (encoding := WAV_ENCODINGS.get((kind, bits, frame_bytes // max(1, channels)))):
        raise TractdError(f"the WAV stream holds neither plain integer nor float samples; {REMEDY}")
    return PcmFormat.checked(encoding, rate, channels)


def _readable(descriptor: int) -> bool:
    return bool(select.select([descriptor], [], [], WAIT_SECONDS)[0])


class Pipe:
    """The samples after any header. `position` is kept up to date with each read."""

    def __init__(self, descriptor: int, pcm: PcmFormat, position: InputPosition) -> None:
        self._descriptor, self._pcm, self._position = descriptor, pcm, position
        self.rate, self.channels = pcm.rate, pcm.channels

    def __iter__(self) -> Iterator[Chunk]:
        descriptor, position, frame_bytes = self._descriptor, self._position, self._pcm.frame_bytes
        waiting_bytes = system.waiting_bytes_meter(descriptor)
        while left := (position.end or sys.maxsize) - position.samples:
            if not _readable(descriptor):
                yield NOTHING
            elif count := min(waiting_bytes() // frame_bytes, left, self.rate):
                data = os.read(descriptor, count * frame_bytes)
                if not position.samples and data.startswith(HEADER_MARKS):
                    raise TractdError("the samples begin with a file's header; have the recorder write raw samples")
                position.samples += count
                yield Chunk(self._pcm.decode(data))
            elif system.nothing_more_will_come(descriptor) and waiting_bytes() < frame_bytes:
                return
            else:  # part of a sample frame
                time.sleep(0.002)
                yield NOTHING


def open_pipe(descriptor: int, raw: str, position: InputPosition, while_waiting: Callable[[], None]) -> Pipe:
    """Begin or resume a stream, which is WAV unless `raw` gives its format."""
    if not position.encoding:
        pcm, position.end = (PcmFormat.parse(raw), 0) if raw else read_header(descriptor, while_waiting)
        position.rate, position.channels, position.encoding = pcm.rate, pcm.channels, pcm.encoding.encode()
    return Pipe(descriptor, PcmFormat(position.encoding.decode(), position.rate, position.channels), position)
