"""A voice's scale: how far its formants lie above a typical man's, which is mostly the shortness of its tract."""

from typing import NamedTuple

import numpy as np

from tractd.dsp.frames import Frames

USUAL_F3_HZ = 2500.0  # at scale 1

# A regression of a speaker's median log F3 on the log pitch and log F4 of one vowel, over adults and children from
# six years old. F4 moves little with the vowel, so a wrong sound is not mistaken for another size of voice.
_PITCH_HZ, _PER_PITCH = 120.0, 0.15
_F4_HZ, _PER_F4 = 3550.0, 0.5
ONE_TRY_SD = 0.06
ENROLLED_SD = 0.035
UNHEARD_LOG_SCALE, UNHEARD_SD = 0.12, 0.12  # for a sound with no voice in it
LEAST_FRAMES, LEAST_ENROLLED_FRAMES = 5, 100


class VoiceScale(NamedTuple):
    log_scale: float
    sd: float  # the error to expect in that

    @property
    def ratio(self) -> float:
        return float(np.exp(self.log_scale))


def scale_of_try(frames: Frames) -> VoiceScale:
    """From this try alone, so that no verdict depends on the tries before it."""
    voiced = frames[frames["voiced"] & frames["speech"]]
    if len(voiced) < LEAST_FRAMES:
        return VoiceScale(UNHEARD_LOG_SCALE, UNHEARD_SD)
    by_pitch = _PER_PITCH * np.log(np.median(voiced["f0"]) / _PITCH_HZ)
    by_f4 = _PER_F4 * np.log(np.median(voiced["formants"][:, 3]) / _F4_HZ)
    return VoiceScale(float(by_pitch + by_f4), ONE_TRY_SD)


def scale_of_speech(frames: Frames) -> VoiceScale | None:
    """From running speech, such as an enrolment. None if there is too little of it."""
    voiced = frames[frames["voiced"] & frames["speech"]]
    if len(voiced) < LEAST_ENROLLED_FRAMES:
        return None
    return VoiceScale(float(np.log(np.median(voiced["formants"][:, 2]) / USUAL_F3_HZ)), ENROLLED_SD)
