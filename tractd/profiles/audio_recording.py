"""A recording for enrolment or calibration: its samples, their FLAC, their frames and their quality."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tractd.dsp.audiofile import read_mono
from tractd.dsp.frames import Frames
from tractd.dsp.frontend import frames_of
from tractd.dsp.quality import Quality, assess
from tractd.errors import TractdError
from tractd.profiles.serialisation import LONGEST_RECORDING_SECONDS, from_flac, to_flac


class AudioRecording(NamedTuple):
    samples: np.ndarray  # 16 kHz mono, as the FLAC holds them
    flac: bytes
    frames: Frames  # of those samples, so that the store can give the same ones again
    quality: Quality

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        """From conditioned samples, whose peaks the high-pass may have raised past full scale."""
        if not samples.any():
            raise TractdError("the recording is empty or all zeros; unmute the microphone, or allow access to it")
        flac = to_flac(samples / max(1, np.abs(samples).max()))
        frames = frames_of(stored := from_flac(flac))
        return cls(stored, flac, frames, assess(samples, frames))

    @classmethod
    def from_file(cls, path: Path, channel: int | None = None) -> Self:
        samples = read_mono(path, LONGEST_RECORDING_SECONDS, channel)
        try:
            return cls.of(samples)
        except TractdError as error:
            raise TractdError(f"{path}: {error}") from error
