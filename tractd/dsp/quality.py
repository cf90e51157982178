"""Measures a recording's level, clipping and share of speech, for enrolment and calibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.conditioner import MAX_SAMPLE
from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES, Frames
from tractd.dsp.phones import NOISE

QUIET_DB = -45.0  # for the louder frames; ordinary recordings have them near -20 dB
MIN_SPEECH_SHARE = 0.25
# The phone network's mean probability of other sound, over the frames taken for speech. It is seldom half this for
# speech, even a child's in a noisy room, and more for a cry or a sneeze that passes for speech in places.
MOST_OTHER_SOUND = 0.08
CLIPPED_LEVEL = 0.9  # the high-pass tilts a flat top, so clipped samples are no longer exactly at full scale
CLIPPED_SHARE = 0.01  # of the speech; a recording normalised to its peak has seldom 0.1 % up there
HIGHEST_PEAK = 4.0  # of clipped audio after the high-pass; floats beyond it are on the scale of 16-bit integers


class Quality(NamedTuple):
    speech_seconds: float
    too_quiet: bool
    clipped: bool
    mostly_silence: bool
    not_speech: bool


def assess(samples: NDArray, frames: Frames) -> Quality:
    """Judge conditioned samples (samples,), at the level at which they were recorded, and their frames."""
    speech = frames["speech"]
    levels = frames["level_db"][speech] if speech.any() else frames["level_db"]
    peaks = np.abs(samples)
    peaks /= MAX_SAMPLE if peaks.max(initial=0) > HIGHEST_PEAK else 1
    return Quality(
        speech_seconds=float(speech.sum() / FRAMES_PER_SECOND),
        too_quiet=bool(len(levels) == 0 or np.percentile(levels, 90) < QUIET_DB),
        clipped=bool(np.count_nonzero(peaks > CLIPPED_LEVEL) > CLIPPED_SHARE * len(levels) * HOP_SAMPLES),
        mostly_silence=bool(speech.sum() <= MIN_SPEECH_SHARE * len(frames)),
        not_speech=bool(frames["phones"][speech, NOISE].sum() > MOST_OTHER_SOUND * speech.sum()),
    )
