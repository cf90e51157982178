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
    samples: np.ndarray  # 16 kHz mono
    flac: bytes
    frames: Frames  # of the FLAC, so that they can be made again from the store
    quality: Quality

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        if not samples.any():
            raise TractdError("the recording is empty or all zeros; unmute the microphone, or allow access to it")
        return cls.from_flac(to_flac(samples / max(1, np.abs(samples).max())))

    @classmethod
    def from_flac(cls, flac: bytes) -> Self:
        samples = from_flac(flac)
        frames = frames_of(samples)
        return cls(samples, flac, frames, assess(samples, frames))

    @classmethod
    def from_file(cls, path: Path, channel: int | None = None) -> Self:
        samples = read_mono(path, LONGEST_RECORDING_SECONDS, channel)
        try:
            return cls.of(samples)
        except TractdError as error:
            raise TractdError(f"{path}: {error}") from error
