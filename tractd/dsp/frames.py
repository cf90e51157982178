"""The frame: what the front end knows about 25 ms of sound, and all that the models see."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

RATE = 16000
HOP_SAMPLES = 160
WINDOW_SAMPLES = 400
FRAMES_PER_SECOND = RATE // HOP_SAMPLES

# Raise this when a released field changes meaning. Stored profiles record it beside every derived value.
FRONT_END_VERSION = 2

FRAME = np.dtype(
    [
        ("index", np.int64),  # frame i covers samples [160 i, 160 i + 400); lost audio leaves a gap
        ("mfcc", np.float64, 14),  # log energy and c1-c13, as python_speech_features computes them
        ("timbre", np.float32, 25),  # the identifier's finer cepstrum: log energy and c1-c24
        ("level_db", np.float32),  # relative to full scale, never below -120
        ("f0", np.float32),  # Hz; this and the next four are NaN unless voiced
        ("formants", np.float32, 4),  # Hz
        ("spreads", np.float32, 4),  # Hz: the error to expect in each formant
        ("bandwidths", np.float32, 4),  # Hz
        ("amplitudes", np.float32, 4),  # dB relative to full scale, of the harmonic nearest to each formant
        ("speech", np.bool_),
        ("voiced", np.bool_),
    ],
    align=True,
)

Frames: TypeAlias = NDArray[Any]  # (frames,) of dtype FRAME


def centre_seconds(index: Any) -> Any:
    """The time of a frame's centre, for one index or an array of them."""
    return (index * HOP_SAMPLES + WINDOW_SAMPLES // 2) / RATE
