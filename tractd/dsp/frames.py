"""The frame: what the front end knows about 25 ms of sound, and all that the models see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.phones import PHONES

RATE = 16000
HOP_SAMPLES = 160
WINDOW_SAMPLES = 400
FRAMES_PER_SECOND = RATE // HOP_SAMPLES
BATCH_FRAMES = 64  # the front end works on this many at once, which stay in the processor's cache

# Raise this when a released field changes meaning. Stored profiles record it beside every derived value.
FRONT_END_VERSION = 2

FRAME = np.dtype(
    [
        ("index", np.int64),  # frame i covers samples [160 i, 160 i + 400); lost audio leaves a gap
        ("mfcc", np.float64, 14),  # log energy and c1-c13, as python_speech_features computes them
        ("timbre", np.float32, 25),  # the identifier's finer cepstrum: log energy and c1-c24
        ("narrow_logs", np.float32, 36),  # the log energies of the timbre filters within the telephone band
        ("level_db", np.float32),  # relative to full scale, never below -120
        ("f0", np.float32),  # Hz; this and the next four are NaN unless voiced
        ("formants", np.float32, 4),  # Hz
        ("spreads", np.float32, 4),  # Hz: the error to expect in each formant
        ("bandwidths", np.float32, 4),  # Hz
        ("amplitudes", np.float32, 4),  # dB relative to full scale, of the harmonic nearest to each formant
        ("sibilant_peak", np.float32),  # Hz; this and the next are NaN except in a fricative
        ("sibilant_centroid", np.float32),
        ("phones", np.float32, len(PHONES)),  # a probability for each of PHONES
        ("phones_ahead", np.float32, len(PHONES)),  # the same, as forecast for AHEAD_FRAMES later
        ("phones_behind", np.float32, len(PHONES)),  # and with hindsight, for BEHIND_FRAMES earlier
        ("second_part", np.float32),  # the probability that a phone of TWO_PARTS has reached its second
        ("speech", np.bool_),
        ("voiced", np.bool_),  # it has a pitch and formants, as a bark may have without being speech
    ],
    align=True,
)

type Frames = NDArray[Any]  # (frames,) of dtype FRAME


def centre_seconds(index: Any) -> Any:
    """The time of a frame's centre, for one index or an array of them."""
    return (index * HOP_SAMPLES + WINDOW_SAMPLES // 2) / RATE
