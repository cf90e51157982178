"""What the mapper needs of a reference speaker, whether the bundled vocal tract or a user's own recordings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tractd.dsp.frames import Frames
from tractd.errors import TractdError
from tractd.models.articulation.features import TrackedFrames, tracked_frames
from tractd.models.articulation.incremental import IncrementalJGMR, Shrinkage
from tractd.models.articulation.regression import GMR
from tractd.models.articulation.result import Layout
from tractd.models.articulation.vowel_space import VowelSpace
from tractd.models.articulation.warp import Warp, Warps
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats, FullMixture

KIND = "articulation"
ALIGNED = ("x", "y", "z", "weights")  # the keys of a calibration's rows
MOST_CHANNELS, MOST_INPUTS, MOST_COMPONENTS = 64, 24, 64  # the sizes of the mapper's state
MEMORY_FRAMES = 300.0  # a person's cap on one cell; at this their last few minutes of speech count


class Prompt(NamedTuple):
    key: str  # the stem of its recording's file
    text: str  # shown to the person


def mixture_arrays(name: str, mixture: FullMixture) -> Arrays:
    return {f"{name}_{part}": getattr(mixture, part) for part in ("weights", "means", "covariances")}


def mixture_from(arrays: Arrays, name: str) -> FullMixture:
    return FullMixture(arrays[f"{name}_weights"], arrays[f"{name}_means"], arrays[f"{name}_covariances"])


class Reference(ABC):
    """A regression from one speaker's sound to their articulation, and the ways in which other voices differ."""

    projection: Floats | None = None  # from MFCC with context to the inputs; without one they are log F1 to F3
    prompts: tuple[Prompt, ...]
    warps: Warps  # over `voice_rows`
    shrinkage: Shrinkage  # for calibration rows
    gain = 1.0  # the share of the way to each new estimate that the output moves, unless gestures move it

    def __init__(self, arrays: Arrays, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self.channels: tuple[str, ...] = tuple(map(str, arrays["channels"]))
        joint = mixture_from(arrays, "joint")
        self.gmr = GMR(joint, joint.means.shape[1] - len(self.channels))
        self.rest, self.rest_variance = arrays["rest"], arrays["rest_variance"]  # (channels,)
        if not self.rest.shape == self.rest_variance.shape == (len(self.channels),):
            raise ValueError("its rest does not fit its channels")  # the mapper's kernel checks no bounds
        if len(self.channels) > MOST_CHANNELS or self.gmr.inputs > MOST_INPUTS or len(joint.weights) > MOST_COMPONENTS:
            raise ValueError("it has too many channels, inputs or components")
        if not (np.isfinite(self.gmr.packed).all() and np.isfinite(self.rest).all() and self.rest_variance.min() > 0):
            raise ValueError("it holds impossible numbers")

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of what is published: the regression's channels, and any that come from the phones alone."""
        return self.channels

    @cached_property
    def layout(self) -> Layout:
        return Layout(self)

    def resting(self) -> tuple[Floats, Floats]:
        """The mean and variance (outputs,) while nobody speaks."""
        return self.rest, self.rest_variance

    def tracked(self, frames: Frames) -> TrackedFrames:
        return tracked_frames(frames, cepstral=self.projection is not None)

    def describe(self, frames: Frames, prompt: str | None) -> Arrays:
        """Extract the statistics of one recording: an enrolment, or with a prompt's key a calibration."""
        if prompt is not None and prompt not in {known.key for known in self.prompts}:
            raise TractdError(f"this reference has no prompt {prompt!r}; name the file after one of its prompts")
        if not len(frames):
            raise TractdError("the recording is empty; record it again")
        tracked = self.tracked(frames)
        space = VowelSpace().absorb(VowelSpace.of(frames[tracked.vowel_places]), MEMORY_FRAMES)
        if prompt is None:
            return space.arrays()
        return space.arrays() | dict(zip(ALIGNED, self.align(frames, tracked, prompt), strict=True))

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        """Refuse arrays that `describe` and the mapper could not have made."""
        VowelSpace.stored(learned)
        for statistics in given:
            VowelSpace.stored(statistics)
            if statistics.keys() & set(ALIGNED):
                rows, inputs = np.size(statistics.get("weights", ())), self.gmr.inputs
                shapes = [(rows, inputs), (rows, len(self.channels)), (rows, inputs), (rows,)]
                parts = [np.asarray(statistics.get(key, ())) for key in ALIGNED]
                fits = [(part.shape, part.dtype.kind) for part in parts] == [(shape, "f") for shape in shapes]
                if not (fits and rows and all(np.isfinite(part).all() for part in parts) and parts[-1].min() > 0):
                    raise TractdError("a calibration does not fit this reference; run `tractd calibrate` again")

    def calibration(self, given: Sequence[Arrays]) -> IncrementalJGMR:
        """The joint model with the aligned rows of these recordings."""
        model = IncrementalJGMR(self.gmr, self.shrinkage)
        aligned = [statistics for statistics in given if "weights" in statistics]
        return model.add(*(np.concatenate([own[key] for own in aligned]) for key in ALIGNED)) if aligned else model

    def model(self, calibration: IncrementalJGMR, warp: Warp) -> Floats:
        """One voice's J-GMR from the inputs to the channels, as `GMR.packed`."""
        warp = self.input_warp(calibration, warp)
        return warp.before(calibration.after(warp).packed)

    def fit_warp(self, space: VowelSpace, start: Warp | None = None, steps: int = 12) -> Warp:
        """The warp that best explains a voice's free speech."""
        cells, weights = space.points
        if not len(cells):
            return self.warps.at(np.zeros(len(self.warps.directions)))
        centre = self.expected_warp(weights @ cells / weights.sum())
        return self.warps.fit(self.voice_rows(cells), weights, centre=centre, start=start, steps=steps)

    def expected_warp(self, average: Floats) -> Floats:
        """Where in `warps` to expect a voice, from its average in the columns of `VowelSpace`."""
        return np.zeros(len(self.warps.directions))

    def scale(self, warp: Warp) -> float:
        """A voice's formants over the reference's; 1 if the warp does not say."""
        return 1.0

    def landmarks(self) -> dict[str, tuple[Floats, Floats]]:
        """For each IPA vowel that the reference can show, its params and F1 to F3 in Hz."""
        return {}

    @abstractmethod
    def voice_rows(self, cells: Floats) -> Floats:
        """The columns of `VowelSpace` that `warps` acts on."""

    @abstractmethod
    def input_warp(self, calibration: IncrementalJGMR, warp: Warp) -> Warp:
        """A voice's warp as it acts on the regression's inputs."""

    @abstractmethod
    def align(self, frames: Frames, tracked: TrackedFrames, prompt: str) -> tuple[Floats, Floats, Floats, Floats]:
        """A calibration's aligned rows x, y and z with their weights, or a TractdError that says what to do."""
