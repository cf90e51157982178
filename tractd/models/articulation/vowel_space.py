"""What free speech has shown of a voice: sums over the cells of a grid in F1 and F2.

The sums hold no order, so no words, and they owe nothing to a reference, so they outlive retraining. Every cell is
capped at about what the voice's other vowels have given, so a vowel held for minutes counts no more than any other.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tractd.dsp.frames import FRAME, Frames
from tractd.errors import TractdError
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats

# Stored profiles depend on the grid and the columns. Changing either needs a new key.
KEY = "vowel_space"
CORNER_HZ, STEPS, GRID = np.array([200.0, 550.0]), np.array([0.18, 0.15]), (11, 13)  # F1 and F2; steps in log Hz
COUNT, LOG_FORMANTS, LOG_PITCH, CEPSTRUM = 0, slice(1, 5), 5, slice(6, 19)
SHAPE = (GRID[0] * GRID[1], CEPSTRUM.stop)
# What is needed of a frame that waits to be learned from, which is a sixth of it.
VOWEL_FRAME = np.dtype([(name, FRAME[name]) for name in ("index", "mfcc", "formants", "f0")], align=True)

LEAST_CAP = 10.0  # frames: a cell is believed once a tenth of a second has fallen in it
CAP_RANK, CAP_RATIO = 20, 2.0  # the cap follows the twentieth fullest cell, since no one word fills twenty
HELD = 0.8  # with this share in one region, speech is a held vowel: the whole region gets one cell's cap
NEWS = 0.25  # with less than this share under the cap, speech is a drilled word, and that share is mostly its slips
FORGOTTEN = 1e-3  # frames: a cell that has faded to this is emptied, long before its sums could underflow
LARGEST_COUNT, LARGEST_MEANS = 1e6, np.array([1, *[12] * 5, *[1000] * 13])  # far above what speech can give

# A cell's region is itself and its eight neighbours: (cells, cells).
_NEAR = np.kron(*(np.eye(size, k=-1) + np.eye(size) + np.eye(size, k=1) for size in GRID))


def _cap(counts: Floats) -> float:
    return max(LEAST_CAP, CAP_RATIO * float(np.partition(counts, -CAP_RANK)[-CAP_RANK]))


@dataclass(frozen=True, eq=False)
class VowelSpace:
    sums: Floats = field(default_factory=lambda: np.zeros(SHAPE))  # (cells, columns)

    @classmethod
    def of(cls, frames: Frames) -> Self:
        """Voiced frames, whole or as VOWEL_FRAME, with no cap. Those off the grid are left out."""
        rows = np.empty((len(frames), SHAPE[1]))
        rows[:, COUNT], rows[:, CEPSTRUM] = 1, frames["mfcc"][:, 1:]
        rows[:, LOG_FORMANTS], rows[:, LOG_PITCH] = np.log(frames["formants"]), np.log(frames["f0"])
        places = (rows[:, 1:3] - np.log(CORNER_HZ)) // STEPS
        kept = ((places >= 0) & (places < GRID)).all(axis=1) & np.isfinite(rows.sum(axis=1))
        slots = (places[kept] @ (GRID[1], 1)).astype(int)[:, None] * SHAPE[1] + np.arange(SHAPE[1])
        return cls(np.bincount(slots.ravel(), rows[kept].ravel(), SHAPE[0] * SHAPE[1]).reshape(SHAPE).astype(float))

    @classmethod
    def stored(cls, arrays: Arrays | None) -> Self:
        """The inverse of `arrays`, which refuses anything else."""
        if arrays is None:
            return cls()
        sums = np.asarray(arrays.get(KEY, ()))
        fits = sums.shape == SHAPE and sums.dtype.kind == "f"
        if not (fits and (np.abs(sums) <= LARGEST_MEANS * np.minimum(sums[:, :1].astype(float), LARGEST_COUNT)).all()):
            raise TractdError("a profile's articulation data is damaged; reset that speaker or export it again")
        return cls(sums.astype(float))

    def arrays(self) -> Arrays:
        return {KEY: self.sums}

    def __add__(self, other: Self) -> Self:
        return type(self)(self.sums + other.sums)

    def absorb(self, new: Self, memory: float) -> Self:
        """This with as much of `new` as the cap lets in. Once the cap passes `memory` frames, old speech fades.

        Only what is let in makes anything fade, so a held vowel does not wear away the others either.
        """
        had, offered = self.sums[:, COUNT], new.sums[:, COUNT]
        cap = _cap(had + offered)
        region = _NEAR[(_NEAR @ offered).argmax()]
        if region @ offered > HELD * offered.sum():
            taken = region * offered * np.clip((cap - region @ had) / (region @ offered), 0, 1)
        else:
            taken = np.clip(cap - had, 0, offered)
            taken *= min(1.0, taken.sum() / (NEWS * max(float(offered.sum()), 1.0)))
        sums = self.sums + new.sums * (taken / np.maximum(offered, 1e-9))[:, None]
        return type(self)(sums * (min(1.0, memory / cap) * (sums[:, :1] > FORGOTTEN)))

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """Each visited cell's mean (cells, columns), and how far it is believed (cells,), up to 1."""
        counts = self.sums[:, COUNT]
        weights = np.minimum(counts / _cap(counts), 1.0)
        visited = weights > 0.02
        return self.sums[visited] / counts[visited, None], weights[visited]
