"""The mapper's frame path, as one kernel: estimates, then movement that can drive a drawing. This loads numba.

Live, caches are cold at every frame, and each numpy call would cost as much as all of this.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import Frames
from tractd.dsp.jit import inner, kernel
from tractd.models.articulation import tract
from tractd.models.articulation.features import EAR, hear, new_ear, ramp
from tractd.models.articulation.reference import Reference
from tractd.models.mixture import Floats

# Untracked, the shape is kept for a consonant's length, then eased away so that the lips have closed by `rest`.
KEPT_FRAMES, REST_FRAMES, EASING = 15.0, 30.0, 0.45
DOUBT_GAIN = 0.12  # untracked, the variance grows to that of all speech in about a phone's length
MOUTH_GAIN, MOUTH_KEPT_FRAMES = 0.5, 1  # one frame of lost voicing does not shut the mouth
BLEND_FRAMES = 15  # a change of model fades in over this many tracked frames
NEGLIGIBLE = 1e-30  # values rest this far from 0: decaying on would pass through subnormal numbers, which are slow

CONSONANT = np.array([0.3, 0, 0, 0, -0.6, 0, 0])  # on average the tongue is neutral, and the jaw and lips narrow
CONSONANT_SHARE = 0.8  # even a nasal's formants say something of its neighbours
OPEN_CM = (0.0, 1.4)  # between the lips, for mouth_open from 0 to 1

STATE = np.dtype(
    [("ear", EAR), ("gain", float), ("mouth_open", float), ("blending", np.int64), ("changed", np.bool_)], align=True
)
# The rows of the work table. Each starts with one value for each channel, input, or column of the model.
REST, REST_VARIANCE, PARAMS, VARIANCE, MEAN, SPREAD, LAST_MEAN, BLEND, INPUTS, SHARES, TERMS = range(11)

_measure = inner(tract.measure)


def start(reference: Reference) -> tuple[NDArray[Any], Floats, Floats]:
    """The state, work table and projection (the ear's row, inputs) with which `advance` begins a stream."""
    states, (components, columns) = np.zeros(1, STATE), reference.gmr.joint.means.shape
    states["ear"], states["gain"] = new_ear(reference.projection is not None), reference.gain
    projection = np.array(np.eye(3) if reference.projection is None else reference.projection, float, order="C")
    work = np.zeros((TERMS + 1, components * columns))
    work[:MEAN, : len(reference.rest)] = [reference.rest + NEGLIGIBLE, reference.rest_variance] * 2
    return states, work, projection


@kernel
def advance(
    frames: Frames, first: int, until_index: int, heard: int, until_heard: int, changed: bool, scale: float,
    model: Floats, states: NDArray[Any], work: Floats, projection: Floats, recent: Frames, table: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Fill the rows of `Articulation.table` from `first`, stopping at a frame's index or a count of vowel frames.

    `model` is `GMR.packed`, and `changed` says that it is not the last call's. Vowel frames go into the ring `recent`,
    which has had `heard` of them. Returns the first row not filled, and the new count.
    """
    state = states[0]
    ear, channels = state.ear, model.shape[2] - projection.shape[1]
    state.changed = state.changed or (changed and ear.last >= 0)
    for i in range(first, len(frames)):
        frame, out = frames[i], table[i]
        if frame["index"] >= until_index or heard == until_heard:
            return i, heard
        if hear(frame, ear):
            _estimate(model, projection, state, work)
            mouth_open = ear.radiating * (1.0 if ear.cepstral else _refine(ear.doubt, work))
            shape, variance, gains = MEAN, SPREAD, (state.gain, state.gain, MOUTH_GAIN)
            if ear.vowel:
                recent[heard % len(recent)] = frame
                heard += 1
            out[-1] = 0
        else:
            gap = frame["index"] - ear.last
            easing, resting = EASING * ramp(gap, (KEPT_FRAMES, REST_FRAMES)), gap >= REST_FRAMES
            mouth_open, shape, variance = NEGLIGIBLE, REST, REST_VARIANCE
            gains = (easing, easing if resting else DOUBT_GAIN, MOUTH_GAIN if gap > MOUTH_KEPT_FRAMES else 0.0)
            out[-1] = 2 if resting else 1

        state.mouth_open += gains[2] * (mouth_open - state.mouth_open)
        out[0], out[1], out[-2] = state.mouth_open, scale, frame["index"]
        for c in range(channels):
            work[PARAMS, c] += gains[0] * (work[shape, c] - work[PARAMS, c])
            work[VARIANCE, c] += gains[1] * (work[variance, c] - work[VARIANCE, c])
            out[2 + c], out[2 + channels + c] = work[PARAMS, c], math.sqrt(work[VARIANCE, c])
        if not ear.cepstral:
            _measure(work[PARAMS], out[2 + 2 * channels :])
    return len(frames), heard


@inner
def _estimate(model: Floats, projection: Floats, state: Any, work: Floats) -> None:
    """MEAN and SPREAD of the frame just heard. A new model starts from the old one's last answer, so as not to jump."""
    channels, row = model.shape[2] - projection.shape[1], state.ear.row
    if state.changed:
        _regress(model, work)
        for c in range(channels):
            work[BLEND, c] = work[LAST_MEAN, c] - work[MEAN, c]
        state.changed, state.blending = False, BLEND_FRAMES
    for d in range(projection.shape[1]):
        total = 0.0
        for n in range(len(projection)):
            total += row[n] * projection[n, d]
        work[INPUTS, d] = total
    _regress(model, work)
    state.blending = max(state.blending - 1, 0)
    for c in range(channels):
        work[MEAN, c] += state.blending / BLEND_FRAMES * work[BLEND, c]
        work[LAST_MEAN, c] = work[MEAN, c]


@inner
def _regress(model: Floats, work: Floats) -> None:
    """Equation (2) for INPUTS, into MEAN, with its variance in SPREAD."""
    inputs, components, columns = len(model) - 2, model.shape[1], model.shape[2]
    channels, terms, shares = columns - inputs, work[TERMS], work[SHARES]
    best = -math.inf
    for m in range(components):
        shares[m] = model[-1, m, channels]
        for k in range(columns):
            value = model[0, m, k]
            for d in range(inputs):
                value += work[INPUTS, d] * model[1 + d, m, k]
            terms[m * columns + k] = value
            shares[m] -= 0.5 * value * value if k >= channels else 0.0
        best = max(best, shares[m])
    total = 0.0
    for m in range(components):
        shares[m] = math.exp(max(shares[m] - best, -60.0))
        total += shares[m]
    for c in range(channels):
        first = second = noise = 0.0
        for m in range(components):
            value, share = terms[m * columns + c], shares[m] / total
            first, second, noise = (
                first + share * value,
                second + share * value * value,
                noise + share * model[-1, m, c],
            )
        work[MEAN, c], work[SPREAD, c] = first, max(second - first * first, 0.0) + noise


@inner
def _refine(doubt: float, work: Floats) -> float:
    """For the vocal tract: mix the vowel that a frame seems to be with a consonant that could be anywhere, as far as
    the frame is in doubt. Returns how far the lips are open, from 0 to 1."""
    share, height_cm = CONSONANT_SHARE * doubt, tract.LIPS_MEAN[0]
    for c in range(len(CONSONANT)):
        mean = work[MEAN, c] + share * (CONSONANT[c] - work[MEAN, c])
        work[MEAN, c] = min(max(mean, -tract.PARAM_LIMIT), tract.PARAM_LIMIT)
        work[SPREAD, c] += share * (work[REST_VARIANCE, c] - work[SPREAD, c])
        height_cm += work[MEAN, c] * tract.LIPS_BASIS[c, 0]
    return ramp(height_cm, OPEN_CM)
