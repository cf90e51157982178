"""Measures a recording's level, clipping and share of speech, for enrolment and calibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES, Frames

QUIET_DB = -45.0  # for the louder frames; ordinary recordings have them near -20 dB
MIN_SPEECH_SHARE = 0.25
CLIPPED_LEVEL = 0.9  # the high-pass tilts a flat top, so clipped samples are no longer exactly at full scale
CLIPPED_SHARE = 0.01  # of the speech; a recording normalised to its peak has at most 0.2 % up there


class Quality(NamedTuple):
    speech_seconds: float
    too_quiet: bool
    clipped: bool
    mostly_silence: bool


def assess(samples: NDArray, frames: Frames) -> Quality:
    """Judge conditioned samples (samples,) and their frames."""
    speech = frames["speech"]
    levels = frames["level_db"][speech] if speech.any() else frames["level_db"]
    return Quality(
        speech_seconds=float(speech.sum() / FRAMES_PER_SECOND),
        too_quiet=bool(len(levels) == 0 or np.percentile(levels, 90) < QUIET_DB),
        clipped=bool(np.count_nonzero(np.abs(samples) > CLIPPED_LEVEL) > CLIPPED_SHARE * len(levels) * HOP_SAMPLES),
        mostly_silence=bool(speech.sum() <= MIN_SPEECH_SHARE * len(frames)),
    )
