"""A user's own reference: from MFCC with past context to the channels of their tracks, consonants included."""

import numpy as np

from tractd.dsp.frames import Frames
from tractd.errors import TractdError
from tractd.models.articulation import dtw
from tractd.models.articulation.context import LAGS, STATICS
from tractd.models.articulation.features import TrackedFrames
from tractd.models.articulation.incremental import IncrementalJGMR, Shrinkage
from tractd.models.articulation.reference import Prompt, Reference, mixture_from
from tractd.models.articulation.regression import spread
from tractd.models.articulation.vowel_space import CEPSTRUM
from tractd.models.articulation.warp import Warp, Warps
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats

OFFSET_SD = 8.0  # of each cepstral coefficient, between voices and microphones
ROW_WEIGHT = 0.25  # neighbouring frames share their context, so four count as one
PACE = 1.9  # a reading may be this many times faster or slower than the reference's
OUTLINE = 5  # readings are aligned on the dip and c1 to c4, which differ least between voices
MISMATCH = 0.6  # of a random pairing's cost: another voice's reading aligns at 0.25 to 0.45, another sentence at 0.7


class OwnReference(Reference):
    """Free speech gives a voice's cepstral offset. Readings of the reference's sentences give the rest."""

    projection: Floats
    shrinkage = Shrinkage(to_warp=10.0, to_pooled=60.0, y_to_zero=500.0)
    gain = 0.7

    def __init__(self, arrays: Arrays, fingerprint: str) -> None:
        super().__init__(arrays, fingerprint)
        self.projection = arrays["projection"]
        if self.projection.shape != (len(LAGS) * STATICS, self.gmr.inputs):
            raise ValueError("its projection does not fit its inputs")
        self._per_offset = self.projection.reshape(len(LAGS), STATICS, -1)[:, 1:].sum(axis=0)
        self.prompts = tuple(map(Prompt, map(str, arrays["sentences"]), map(str, arrays["texts"]), strict=False))
        rows = np.split(arrays["sentence_rows"], arrays["sentence_ends"])  # outline, x and y of each frame of speech
        self._sentences = {prompt.key: own for prompt, own in zip(self.prompts, rows, strict=False)}
        vowels = mixture_from(arrays, "vowel_cepstra")
        directions = np.zeros((len(self._per_offset), 1 + len(self._per_offset), len(self._per_offset)))
        directions[:, 0] = OFFSET_SD * np.eye(len(self._per_offset))
        self.warps = Warps(vowels, directions)

    def voice_rows(self, cells: Floats) -> Floats:
        return cells[:, CEPSTRUM]

    def input_warp(self, calibration: IncrementalJGMR, warp: Warp) -> Warp:
        return warp._replace(matrix=np.vstack([warp.matrix[0] @ self._per_offset, np.eye(self.gmr.inputs)]))

    def align(self, frames: Frames, tracked: TrackedFrames, prompt: str) -> tuple[Floats, Floats, Floats, Floats]:
        outline, x, y = np.hsplit(self._sentences[prompt].astype(float), [OUTLINE, OUTLINE + self.gmr.inputs])
        z = tracked.rows @ self.projection
        if not len(x) / PACE < len(z) < len(x) * PACE:
            lengths = f"{len(z) / 100:.1f} s of speech where the reference has {len(x) / 100:.1f} s"
            raise TractdError(f"the reading of {prompt} has {lengths}; read that sentence once, at its pace")
        path, cost = dtw.align(
            *((rows - rows.mean(axis=0)) / spread(rows) for rows in (tracked.rows[:, :OUTLINE], outline))
        )
        kept = np.isfinite(y[path]).all(axis=1)
        if cost > MISMATCH or not kept.any():
            raise TractdError(f"that does not sound like the sentence {prompt}; read it again, or skip it")
        return x[path[kept]], y[path[kept]], z[kept], np.full(np.count_nonzero(kept), ROW_WEIGHT)
