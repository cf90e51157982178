"""Recordings as blocks of samples: from audio and video files, including damaged ones, and from arrays."""

import contextlib
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import containers
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import RATE
from tractd.errors import TractdError, TractdWarning

if TYPE_CHECKING:
    from tractd.dsp.decoder import Decoder

BLOCK_SECONDS = 20
_MAX_BLOCK_VALUES = 2**22  # 16 MB, whatever the rate and the number of channels

# In a folder, files with these suffixes are recordings even if they cannot be read, so that the failure is reported.
_RECORDINGS = """.wav .wave .bwf .rf64 .w64 .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .caf .sph .m4a .mp4 .aac
    .wma .amr .webm .3gp .mov .mkv .mka .avi""".split()  # noqa: SIM905
# These lie beside recordings by the thousand, and are not worth opening. Any other file is judged by its content.
_COMPANIONS = ".textgrid .txt .lab .csv .tsv .json .jsonl .xml .eaf .rttm .npy .npz .png .jpg .pdf".split()  # noqa: SIM905


class AudioFile:
    """An open recording, at its own `rate` and with all its `channels`. If these change, the first ones are kept."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with contextlib.ExitStack() as self._opened:
            with self._explained():
                if self.path.exists() and not self.path.is_file():
                    raise TractdError(f"{self.path} is a folder, a pipe or a device; give an audio file")
                self._file = self._opened.enter_context(self.path.open("rb"))
                if not (size := os.fstat(self._file.fileno()).st_size):
                    raise TractdError(f"{self.path} is empty; record or copy it again")
                self._parts = list(containers.parts(self._file, size))
                first = self._opened.enter_context(contextlib.closing(self._decoder(self._parts[0])))
            self._opened = self._opened.pop_all()
        self._unread: Decoder | None = first
        self._layout = first.layout
        self.format_is_certain = first.format_is_certain
        self.seconds = first.stated_seconds  # of its first part, or 0 if it states none; a cut file holds less
        self.rate: int = first.rate
        self.channels: int = first.layout.nb_channels

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def blocks(self, seconds: float = 10.0, start_seconds: float = 0.0) -> Iterator[NDArray[np.float32]]:
        """Blocks (samples, channels) with full scale at 1. A cut or damaged file gives what it holds, and a warning."""
        size = round(min(seconds * self.rate, _MAX_BLOCK_VALUES // self.channels))
        with self._explained():
            yield from _regrouped(self._samples(start_seconds), max(1, size))

    def _samples(self, start_seconds: float) -> Iterator[NDArray[np.float32]]:
        from tractd.dsp.decoder import Undecodable

        position, start = 0, round(start_seconds * self.rate)
        for part in self._parts:
            begins, unread, self._unread = position / self.rate, self._unread, None
            try:
                decoder = unread if unread and not start else self._decoder(part, start_seconds)
            except Undecodable:
                self._warn_of_damage(begins)
                continue
            if decoder.track_count > 1:
                _warn(f"{self.path} has {decoder.track_count} sound tracks; only number {decoder.track_number} is read")
            position += round(decoder.seconds * self.rate)
            try:
                for piece in decoder.samples(self.rate, self._layout):
                    yield piece[max(0, start - position) :]
                    position += len(piece)
                if decoder.damaged_at is None and decoder.is_cut():
                    _warn(f"{self.path} is cut short at {position / self.rate:.1f} s; what it holds is used")
            finally:  # the caller may stop early
                if decoder.damaged_at is not None:
                    self._warn_of_damage(begins + decoder.damaged_at)
                decoder.close()

    def _warn_of_damage(self, seconds: float) -> None:
        _warn(f"{self.path} is damaged at {seconds:.1f} s; some sound is lost, and later times may be early")

    def _decoder(self, part: containers.Part, start_seconds: float = 0.0) -> Decoder:
        from tractd.dsp.decoder import Decoder

        return Decoder(self._file, part, self.path.suffix, start_seconds if len(self._parts) == 1 else 0.0)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        from av import FFmpegError

        from tractd.dsp.decoder import Undecodable

        try:
            yield
        except (Undecodable, FFmpegError) as error:
            problem = error if isinstance(error, Undecodable) else f"cannot be decoded ({error.strerror})"
            raise TractdError(f"{self.path} {problem}; copy it again, or save it as WAV or FLAC") from error
        except OSError as error:
            raise TractdError(f"cannot open {self.path} ({error.strerror}); check the path") from error


def _warn(text: str) -> None:
    warnings.warn(text, TractdWarning, stacklevel=2)


def _regrouped(pieces: Iterable[NDArray[np.float32]], size: int) -> Iterator[NDArray[np.float32]]:
    """The same rows in blocks of `size`, and a last one that may be shorter."""
    waiting, count = [], 0
    for piece in pieces:
        if len(piece):
            waiting.append(piece)
        if (count := count + len(piece)) >= size:
            joined, count = np.concatenate(waiting), count % size
            waiting = [joined[len(joined) - count :].copy()]
            yield from np.split(joined[: len(joined) - count], len(joined) // size)
    if count:
        yield np.concatenate(waiting)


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


type Sound = str | os.PathLike[str] | Samples


def mono_blocks(
    sound: Sound, channel: int | None = None, start_seconds: float = 0.0, seconds: float = math.inf
) -> Iterator[NDArray[np.float32]]:
    """A recording, or `seconds` of it, conditioned: blocks (samples,) at 16 kHz. There is at least one."""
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


def audio_files(folder: Path, count_others: bool = False) -> list[Path]:
    """The recordings in and below a folder, sorted. `count_others` warns of how many files were passed over."""
    recordings, others = [], Counter[str]()
    for path in sorted(_visible_files(folder, frozenset())):
        if is_recording(path):
            recordings.append(path)
        else:
            others[path.suffix or "with no suffix"] += 1
    if others and count_others:
        kinds = [f"{count} {suffix}" for suffix, count in others.most_common()]
        listed = ", ".join([*kinds[:5], "..."] if len(kinds) > 5 else kinds)
        _warn(f"passed over {others.total()} of the files in {folder} as not audio: {listed}")
    return recordings


def _visible_files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links to folders are followed, but not in circles."""
    if folder.is_dir() and (real := folder.resolve()) not in above:
        for path in folder.iterdir():
            if not path.name.startswith("."):
                yield from _visible_files(path, above | {real}) if path.is_dir() else [path]


def is_recording(path: Path) -> bool:
    """By its suffix where that is telling, and otherwise by its content."""
    if path.suffix.lower() in (*_RECORDINGS, *_COMPANIONS):
        return path.suffix.lower() in _RECORDINGS
    try:
        with AudioFile(path) as file:
            return file.format_is_certain
    except TractdError:
        return False
