"""Audio files, read in blocks, including those that were cut short or saved from a pipe."""

import contextlib
import functools
import io
import math
import os
import shlex
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray

from tractd.dsp.frames import RATE
from tractd.errors import TractdError

READABLE = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".sph"}
CONVERTIBLE = {".m4a", ".mp4", ".aac", ".wma", ".amr", ".webm", ".3gp", ".mov", ".mkv", ".mka"}

BLOCK_SECONDS = 20
_MAX_BLOCK_VALUES = 2**22  # 16 MB, whatever the rate and the number of channels
_UNKNOWN_LENGTH = 2**62  # libsndfile gives more than this for a stream that does not state its length
_READ_AHEAD_BYTES = 2**12  # a decoder that stops with more than this unread has not reached the end


class AudioFile:
    """An open recording, at its own `rate` and with all its `channels`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with contextlib.ExitStack() as opened:
            try:
                if self.path.exists() and not self.path.is_file():
                    raise TractdError(f"{self.path} is a folder, a pipe or a device; give an audio file")
                self._file = opened.enter_context(self.path.open("rb", buffering=0))
                self._size = os.fstat(self._file.fileno()).st_size
                if not self._size:
                    raise TractdError(f"{self.path} is empty; record or copy it again")
                self._sound = opened.enter_context(_Decoder(os.dup(self._file.fileno())))
                if not self._sound.frames and self._sound.format in ("WAV", "WAVEX"):
                    self._sound = opened.enter_context(_Decoder(_EndlessWav(self._file.fileno())))
            except OSError as error:
                raise TractdError(f"cannot open {self.path} ({error.strerror}); check the path") from error
            except soundfile.SoundFileError as error:
                raise self._needs_converting("is damaged or in a format that tractd cannot read") from error
            self._opened = opened.pop_all()
        self.rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @functools.cached_property
    def seconds(self) -> float:
        """The length that the file states, or a measured one if it states none. A file cut short may hold less."""
        if self._sound.frames < _UNKNOWN_LENGTH:
            return self._sound.frames / self.rate
        with AudioFile(self.path) as again:
            return sum(map(len, again.blocks())) / self.rate

    def blocks(self, seconds: float = 10.0, start_seconds: float = 0.0) -> Iterator[NDArray[np.float32]]:
        """Blocks (samples, channels) with full scale at 1. A file cut short gives what it holds."""
        start, size = round(start_seconds * self.rate), round(seconds * self.rate)
        try:
            if start != self._sound.tell():
                self._sound.seek(start)
        except soundfile.SoundFileError:
            return  # past the end
        failed = False
        while not failed:
            block = np.empty((np.clip(size, 1, _MAX_BLOCK_VALUES // self.channels), self.channels), np.float32)
            try:
                count = len(self._sound.read(out=block))
            except soundfile.SoundFileError:
                count, failed = self._sound.tell() - start, True
            if count <= 0:
                break
            start += count
            yield block[:count]
        # libsndfile stops at damage, and at the length that it guessed for an MP3 of varying bit rate with no index.
        if (failed or self._sound.format == "MP3") and self._size - self._file.tell() > _READ_AHEAD_BYTES:
            raise self._needs_converting(f"cannot be decoded past {start / self.rate:.1f} s")

    def _needs_converting(self, problem: str) -> TractdError:
        source = self.path.absolute()  # or ffmpeg would take a leading dash for an option, and a colon for a protocol
        target = source.with_suffix(".wav" if source.suffix.lower() == ".flac" else ".flac")
        command = shlex.join(["ffmpeg", "-i", str(source), str(target)])
        return TractdError(f"{self.path} {problem}; convert it with: {command}")


class _Decoder(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile would seek after every read, which garbles MP3 and loses the end of a FLAC stream."""
        return False


class _EndlessWav(io.FileIO):
    """A WAV file that claims to hold no samples, seen as claiming all that follow its header."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, closefd=False)
        self.seek(12)
        while len(header := self.read(8)) == 8 and header[:4] != b"data":
            (size,) = struct.unpack("<I", header[4:])
            self.seek(size + size % 2, os.SEEK_CUR)
        self._size_field = range(self.tell() - 4, self.tell())
        self.seek(0)

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        for position in self._size_field:
            if start <= position < start + count:
                memoryview(buffer)[position - start] = 0xFF
        return count


class Samples(NamedTuple):
    """A recording in memory."""

    values: np.ndarray  # (samples, channels), in any type that the conditioner takes
    rate: int

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def blocks(self, seconds: float, start_seconds: float) -> Iterator[np.ndarray]:
        step, first = max(1, round(seconds * self.rate)), round(start_seconds * self.rate)
        return (self.values[start : start + step] for start in range(first, len(self.values), step))


Sound: TypeAlias = str | os.PathLike[str] | Samples


def mono_blocks(
    sound: Sound, channel: int | None = None, start_seconds: float = 0.0, seconds: float = math.inf
) -> Iterator[NDArray[np.float32]]:
    """A recording, or `seconds` of it, conditioned: blocks (samples,) at 16 kHz. There is at least one."""
    from tractd.dsp.conditioner import Conditioner  # loads numba

    with contextlib.nullcontext(sound) if isinstance(sound, Samples) else AudioFile(os.fspath(sound)) as source:
        conditioner, left = Conditioner(source.rate, source.channels, channel), seconds * source.rate
        for block in source.blocks(min(seconds, BLOCK_SECONDS), start_seconds):
            yield conditioner.push(block[: round(min(left, len(block)))])
            if (left := left - len(block)) < 1:
                break
        yield conditioner.flush()


def read_mono(path: Path | str, limit_seconds: float, channel: int | None = None) -> NDArray[np.float32]:
    """A whole recording, conditioned: (samples,) at 16 kHz. One longer than the limit is refused."""
    samples = np.concatenate(list(mono_blocks(path, channel, seconds=limit_seconds + 1)))
    if len(samples) > limit_seconds * RATE:
        raise TractdError(f"{path} is longer than {limit_seconds:g} s; use a shorter recording")
    return samples


def audio_files(folder: Path) -> list[Path]:
    """The recordings in and below a folder, sorted, with those that need converting, and without hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in READABLE | CONVERTIBLE
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
