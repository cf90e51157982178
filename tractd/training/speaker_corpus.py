"""Reads a speaker corpus as clean and augmented clips, kept on disk so that memory does not grow with it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.audiofile import audio_files, mono_blocks
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.models.mixture import Floats
from tractd.models.speakers.hearing import Steps, steps_of
from tractd.models.speakers.system import PIECE_SECONDS
from tractd.training.augmentation import degrade

CLIP_SAMPLES = round(PIECE_SECONDS * RATE)
# More voices help; more of one voice hardly does, least of all from the same recording.
FILE_SECONDS, SPEAKER_SECONDS = 16, 48
# Lossy codecs alter the fine spectrum, and microphones do not. Given enough lossless voices, the others get one clip.
LOSSY, ENOUGH_LOSSLESS = {".mp3", ".oga", ".ogg", ".opus"}, 100
COPIES_NOISE_DB = ((25, 55), (15, 45), (5, 25), (3, 20))  # the range of speech over noise in each degraded copy
LEAST_CLIP_WEIGHT = 50.0  # weighted frames of speech


class Spool:
    """Arrays in a temporary file, which can be read through any number of times."""

    def __init__(self, arrays: Iterable[NDArray[Any]]) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._starts = []
        for array in arrays:
            self._starts.append(self._file.tell())
            np.save(self._file, array)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int) -> NDArray[Any]:
        self._file.seek(self._starts[index])
        return np.load(self._file)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[index] for index in range(len(self)))


def speaker_folders(corpus: Path) -> list[Path]:
    if not corpus.is_dir():
        raise TractdError(f"{corpus} is not a folder; give one that holds a folder of recordings for each speaker")
    return sorted(path for path in corpus.iterdir() if path.is_dir() and not path.name.startswith("."))


def is_lossless(folder: Path) -> bool:
    return any(path.suffix.lower() not in LOSSY for path in audio_files(folder))


def read_speakers(folders: Sequence[Path], rng: np.random.Generator, progress: Progress) -> Iterator[Steps]:
    """For each usable speaker's folder, its (clips, copies, steps). The first copy is the clean one."""
    lossless = set(filter(is_lossless, folders))
    for done, folder in enumerate(folders, 1):
        clips, brief = [], len(lossless) >= ENOUGH_LOSSLESS and folder not in lossless
        for clip in _clips(folder, PIECE_SECONDS if brief else SPEAKER_SECONDS):
            if (clean := steps_of(frames_of(clip)))["weights"].sum() >= LEAST_CLIP_WEIGHT:
                copies = (degrade(clip, rng.uniform(*noise_db), rng) for noise_db in COPIES_NOISE_DB)
                clips.append([clean, *(steps_of(frames_of(copy)) for copy in copies)])
        if clips:
            yield np.array(clips)
        progress("reading voices", done, len(folders))


def _clips(folder: Path, seconds: float) -> list[Floats]:
    """The beginnings of a speaker's recordings, joined and cut into clips that may overlap a little."""
    samples = np.empty(0, np.float32)
    for path in audio_files(folder):
        samples = np.concatenate([samples, *mono_blocks(path, seconds=FILE_SECONDS)])
        if len(samples) >= seconds * RATE:
            break
    samples = samples[: round(seconds * RATE)]
    if len(samples) < CLIP_SAMPLES:
        return []
    starts = np.linspace(0, len(samples) - CLIP_SAMPLES, round(len(samples) / CLIP_SAMPLES), dtype=int)
    return [samples[start : start + CLIP_SAMPLES] for start in starts]
