"""Groups frames into steps: 100 ms blocks of speaker features, weighted by level and voicing."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, Frames
from tractd.dsp.timbre import NARROW_FILTERS
from tractd.models.mixture import Floats

STEP_FRAMES = 10
STEPS_PER_SECOND = FRAMES_PER_SECOND // STEP_FRAMES
STATIC, SLOPES = 25, 10  # a row is `timbre`, then the central differences of its first few numbers
DIMENSIONS = STATIC + SLOPES

# The talker's peak log energy is forgotten slowly in speech, and quickly in a pause, after which anyone may speak.
PEAK_FALL_IN_SPEECH, PEAK_FALL_IN_PAUSE = 0.05, 0.3  # nats a step
# Faint and unvoiced frames say more about the room and less about the voice, so they count for less.
FULL_WEIGHT_NATS, NO_WEIGHT_NATS = 7.0, 13.0  # below the peak
WEIGHT_OF_KIND = np.array([0.3, 0.5, 1.0], np.float32)  # beside speech, unvoiced speech, voiced speech
FULL_WEIGHT_SNR_NATS, LEAST_SNR_WEIGHT = 2.5, 0.1  # so do frames near the noise floor,
FLOOR_STEPS = 20  # which is the quietest frame of the last two seconds
STEEPEST_SLOPE = 12.0  # only an edge of digital silence is steeper

STEP = np.dtype(
    [
        ("index", np.int64),  # of its first frame
        ("rows", np.float32, (STEP_FRAMES, DIMENSIONS)),  # log energy is relative to the peak, so level is no cue
        ("weights", np.float32, STEP_FRAMES),  # all 0 in a step without speech
        ("narrow_logs", np.float32, (STEP_FRAMES, NARROW_FILTERS)),  # a frame ahead of the rows and weights
        ("mfcc", np.float32, (STEP_FRAMES, 14)),
        ("f0", np.float32, STEP_FRAMES),  # Hz; NaN unless voiced
        ("speech", np.bool_, STEP_FRAMES),
    ],
    align=True,
)

type Steps = NDArray[Any]  # (steps,) of dtype STEP


class FeatureExtractor:
    """Turns one unbroken stream of frames into steps."""

    def __init__(self) -> None:
        self._waiting = np.empty(0, FRAME)  # less than a step
        self._before: Floats | None = None  # (2, STATIC): the timbre of the last two frames heard
        self._peak = -np.inf
        self._quietest = np.full(FLOOR_STEPS - 1, np.inf, np.float32)  # the least log energy of each recent step

    def push(self, frames: Frames) -> Steps:
        if len(self._waiting):
            frames = np.concatenate([self._waiting, frames])
        whole = len(frames) - len(frames) % STEP_FRAMES
        self._waiting = frames[whole:].copy()
        return self._steps(frames[:whole].reshape(-1, STEP_FRAMES)) if whole else np.empty(0, STEP)

    def flush(self) -> Steps:
        """The last few frames, if there are any, filled up to a step with frames that do not count."""
        left = len(self._waiting)
        filler = self._waiting[-1:].repeat(STEP_FRAMES - left)
        filler["speech"] = False
        steps = self.push(filler)
        steps["weights"][:, left:] = 0
        return steps

    def _steps(self, frames: Frames) -> Steps:
        """(steps, STEP_FRAMES) frames. A row describes the frame before its own, so that its slopes need no wait."""
        timbre = frames["timbre"].reshape(-1, STATIC)
        timbre = np.concatenate([timbre[[0, 0]] if self._before is None else self._before, timbre])
        self._before = timbre[-2:].copy()
        slopes = np.clip((timbre[2:, :SLOPES] - timbre[:-2, :SLOPES]) / 2, -STEEPEST_SLOPE, STEEPEST_SLOPE)
        rows = np.hstack([timbre[1:-1], slopes]).reshape(*frames.shape, DIMENSIONS)

        speech, energy = frames["speech"], rows[..., 0]
        spoken = speech.any(axis=1, keepdims=True)
        fallen = np.cumsum(np.where(spoken, PEAK_FALL_IN_SPEECH, PEAK_FALL_IN_PAUSE))
        peaks = np.maximum(np.maximum.accumulate(energy.max(axis=1) + fallen), self._peak) - fallen
        self._peak = peaks[-1]
        clarity = np.clip((energy - self._noise_floor(energy)) / FULL_WEIGHT_SNR_NATS, LEAST_SNR_WEIGHT, 1)
        energy -= peaks[:, None]
        weights = spoken * loudness(energy) * clarity * WEIGHT_OF_KIND[speech * (1 + frames["voiced"])]

        steps = np.empty(len(frames), STEP)
        steps["index"], steps["mfcc"], steps["speech"] = frames["index"][:, 0], frames["mfcc"], speech
        steps["f0"], steps["narrow_logs"] = frames["f0"], frames["narrow_logs"]
        steps["rows"], steps["weights"] = rows, weights
        return steps

    def _noise_floor(self, energy: Floats) -> Floats:
        """The least log energy of the last FLOOR_STEPS, at each of (steps, STEP_FRAMES): (steps, 1)."""
        quietest = np.concatenate([self._quietest, energy.min(axis=1)])
        self._quietest = quietest[1 - FLOOR_STEPS :]
        return quietest[np.arange(len(energy))[:, None] + np.arange(FLOOR_STEPS)].min(axis=1, keepdims=True)


def loudness(energy: Floats) -> Floats:
    """The weight, from 0 to 1, of a frame with this log energy relative to the peak."""
    return np.clip((energy + NO_WEIGHT_NATS) / (NO_WEIGHT_NATS - FULL_WEIGHT_NATS), 0, 1)


def extract(blocks: Iterable[Frames]) -> Iterator[Steps]:
    """The steps of a whole recording, block by block."""
    extractor = FeatureExtractor()
    yield from map(extractor.push, blocks)
    yield extractor.flush()


def steps_of(frames: Frames) -> Steps:
    return np.concatenate(list(extract([frames])), dtype=STEP)


def pieces(steps: Steps, seconds: float) -> list[Steps]:
    """The steps that hold speech, in equal pieces of about that length."""
    spoken = steps[steps["speech"].any(axis=1)]
    return np.array_split(spoken, max(1, round(len(spoken) / (seconds * STEPS_PER_SECOND)))) if len(spoken) else []
