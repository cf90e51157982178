"""The bundled reference: from log F1 to F3 to the seven parameters of the vocal tract."""

from typing import NamedTuple

import numpy as np

from tractd.dsp.frames import Frames
from tractd.errors import TractdError
from tractd.models.articulation import tract
from tractd.models.articulation.features import TrackedFrames
from tractd.models.articulation.incremental import IncrementalJGMR, Shrinkage
from tractd.models.articulation.reference import Prompt, Reference
from tractd.models.articulation.vowel_space import LOG_FORMANTS, LOG_PITCH, VowelSpace
from tractd.models.articulation.warp import Warp, Warps
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats


class Vowel(NamedTuple):
    ipa: str
    text: str


CALIBRATION = {
    "ee": Vowel("i", "ee, as in “see”"),
    "eh": Vowel("ɛ", "e, as in “bed”"),
    "ah": Vowel("ɑ", "ah, as in “father”"),
    "aw": Vowel("ɔ", "aw, as in “law”"),
    "oo": Vowel("u", "oo, as in “too”"),
}

# A voice's log formants lie above the reference's by one common shift and a small one of each formant's own.
# Pitch is only a hint of the common shift, but the only one that a single vowel gives.
REFERENCE_PITCH_HZ, SCALE_PER_PITCH, SCALE_SD = 120.0, 0.31, 0.06
FORMANT_SD = np.array([0.04, 0.02, 0.02])

LEAST_VOWEL_FRAMES = 12
UNSTEADY = 0.22  # the median distance in log F1 and F2 from their middle; running speech gives more
UNLIKE = 0.55  # likewise from the prompted vowel: room for an accent, but not for the opposite vowel
VOWEL_ROWS = 12  # frames of a held vowel are far from independent, so together they count as one
TOKEN_SD = np.array([0.08, 0.06, 0.08])  # of one held vowel's log formants about the prompt's

# Known vowels can move the warp by this much more, and show what free speech must not guess at: how widely each
# formant ranges about its middle.
STEER_SD, STEER_FORMANT_SD, STEER_RANGE_SD = 0.02, np.array([0.025, 0.02, 0.02]), np.array([0.09, 0.06, 0.0])
MIDDLE_HZ = np.array([540, 1700, 2800])


def _shifts(common_sd: float, own_sd: Floats) -> Floats:
    """Directions of a warp that lower all log formants, then each one: (4, 4, 3)."""
    return -np.vstack([np.full(3, common_sd), np.diag(own_sd)])[:, None] * np.eye(4, 1)


_STRETCHES = np.vstack([-np.log(MIDDLE_HZ), np.eye(3)]) * np.diag(STEER_RANGE_SD)[:, None]
_STEERING = np.vstack([_shifts(STEER_SD, STEER_FORMANT_SD), _STRETCHES])


class TractReference(Reference):
    prompts = tuple(Prompt(key, vowel.text) for key, vowel in CALIBRATION.items())
    shrinkage = Shrinkage(to_warp=100.0, to_pooled=4.0)

    def __init__(self, arrays: Arrays, fingerprint: str) -> None:
        super().__init__(arrays, fingerprint)
        if (self.channels, self.gmr.inputs) != (tract.PARAMS, 3):
            raise ValueError("it is not a model of this vocal tract")
        self.vowel_formants_hz = dict(zip(map(str, arrays["vowels"]), arrays["vowel_formants"], strict=True))
        self.warps = Warps(self.gmr.marginal, _shifts(SCALE_SD, FORMANT_SD))

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*self.channels, tract.VELUM)

    def resting(self) -> tuple[Floats, Floats]:
        return np.append(self.rest, tract.VELUM_CLOSED), np.append(tract.SPEECH_VARIANCE, 1.0)

    def landmarks(self) -> dict[str, tuple[Floats, Floats]]:
        """A landmark is the shape that its vowel's sound is mapped to, so a person who says it right meets it."""
        return {ipa: (self.gmr(np.log(hertz)[None])[0], hertz) for ipa, hertz in self.vowel_formants_hz.items()}

    def voice_rows(self, cells: Floats) -> Floats:
        return cells[:, LOG_FORMANTS][:, :3]

    def expected_warp(self, average: Floats) -> Floats:
        return np.array([SCALE_PER_PITCH * (average[LOG_PITCH] - np.log(REFERENCE_PITCH_HZ)) / SCALE_SD, 0, 0, 0])

    def scale(self, warp: Warp) -> float:
        return float(np.exp(-warp.matrix[0].sum() / 3))

    def input_warp(self, calibration: IncrementalJGMR, warp: Warp) -> Warp:
        return calibration.steer(warp, _STEERING, TOKEN_SD)

    def align(self, frames: Frames, tracked: TrackedFrames, prompt: str) -> tuple[Floats, Floats, Floats, Floats]:
        """Pair each frame of a held vowel with the shape that lies as near to the prompt's as the frame does to the
        recording's middle. Pairing at random would teach the model that sound and shape are unrelated there."""
        vowel, z = CALIBRATION[prompt], tracked.rows[tracked.vowel]
        if len(z) < LEAST_VOWEL_FRAMES:
            raise TractdError(f"no held vowel was heard for {vowel.text}; hold it aloud for about two seconds")
        middle = np.median(z, axis=0)
        distances = np.linalg.norm(z - middle, axis=1)
        if np.median(distances) > UNSTEADY:
            raise TractdError(f"the sound for {vowel.text} was not steady; hold the vowel alone, without a word")
        hertz = self.vowel_formants_hz[vowel.ipa]
        warp = self.fit_warp(VowelSpace.of(frames[tracked.vowel_places]))
        if np.linalg.norm((warp(middle) - np.log(hertz))[:2]) > UNLIKE:
            raise TractdError(f"that did not sound like {vowel.text}; try again, or skip this vowel")

        steady = z[distances <= np.median(distances)]
        z = steady[np.linspace(0, len(steady) - 1, VOWEL_ROWS).astype(int)]
        x = np.log(hertz) + z - middle
        return x, self.gmr(x), z, np.full(len(z), 1 / len(z))
