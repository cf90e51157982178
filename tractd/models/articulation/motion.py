"""The mapper's frame path: each frame's posterior, smoothed into movement. This loads numba.

It is one kernel because, live, caches are cold at every frame, and each numpy call would cost as much as all of it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import Frames
from tractd.dsp.jit import inner, kernel
from tractd.models.articulation import features, posterior, result, tract
from tractd.models.articulation.features import ramp
from tractd.models.articulation.reference import MOST_CHANNELS, MOST_COMPONENTS, MOST_INPUTS, Reference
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

_GAUSSIAN = np.dtype([("mean", float, MOST_CHANNELS), ("variance", float, MOST_CHANNELS)], align=True)

# One record for every reference, so that the kernel is compiled once. Only the start of each array is used.
STATE = np.dtype(
    [
        ("features", features.STATE),
        ("channels", np.int64),
        ("gain", float),  # the share of the way to each new estimate that the output moves
        ("scale", float),  # of the present voice
        ("mouth_open", float),
        ("vowel_count", np.int64),  # vowel frames so far
        ("model_changed", np.bool_),  # since the last tracked frame
        ("blend_frames", np.int64),  # left until the last change of model has faded in
        ("inputs", float, MOST_INPUTS),  # of the last tracked frame
        ("shares", float, MOST_COMPONENTS),  # its responsibilities
        ("estimate", _GAUSSIAN),  # its posterior
        ("last_mean", float, MOST_CHANNELS),  # that mean before consonants were mixed in
        ("blend", float, MOST_CHANNELS),  # the old model's mean less the new one's, at the last change
        ("output", _GAUSSIAN),  # what is published
        ("rest", _GAUSSIAN),
        ("projection", float, (features.STATE["row"].shape[0], MOST_INPUTS)),  # from cepstral context to the inputs
    ],
    align=True,
)

for _function in tract.COMPILED:
    inner(_function)


def new_state(reference: Reference) -> NDArray[Any]:
    """The record (1,) with which `advance` begins a stream."""
    states, channels = np.zeros(1, STATE), len(reference.channels)
    states["features"] = features.new_state(reference.projection is not None)
    states["channels"], states["gain"] = channels, reference.gain
    for shape in (states["output"], states["rest"]):
        shape["mean"][:, :channels] = reference.rest + NEGLIGIBLE
        shape["variance"][:, :channels] = reference.rest_variance
    if reference.projection is not None:
        states["projection"][..., : reference.gmr.inputs] = reference.projection
    return states


@kernel
def advance(
    frames: Frames, model: Floats, states: NDArray[Any], vowels: Frames, table: Floats, stop_index: int, stop_count: int
) -> tuple[int, int]:
    """Fill a row of `Articulation.table` for each frame, through `model`, which is `GMR.packed`.

    Vowel frames are copied into the ring `vowels`. It stops before the frame `stop_index`, or once the stream has had
    `stop_count` vowel frames, and returns the number of rows filled and the stream's count of vowel frames.
    """
    state = states[0]
    for i in range(len(frames)):
        frame = frames[i]
        if frame["index"] >= stop_index or state.vowel_count == stop_count:
            return i, state.vowel_count
        if features.extract(frame, state.features):
            tracking = _track(model, state)
            if state.features.vowel:
                vowels[state.vowel_count % len(vowels)] = frame
                state.vowel_count += 1
        else:
            tracking = _relax(frame["index"] - state.features.last, state)
        _write_row(frame["index"], tracking, state, table[i])
    return len(frames), state.vowel_count


@inner
def _track(model: Floats, state: Any) -> int:
    """Move the output toward the estimate for a tracked frame."""
    _estimate(model, state)
    opening = 1.0
    if not state.features.cepstral:
        _mix_in_consonant(state)
        opening = ramp(tract.lip_size(state.estimate.mean, 0), OPEN_CM)
    _move_toward(state.estimate, state.gain, state.gain, state)
    state.mouth_open += MOUTH_GAIN * (state.features.radiating * opening - state.mouth_open)
    return result.TRACKED


@inner
def _relax(gap_frames: int, state: Any) -> int:
    """Move the output toward rest, that long after the last tracked frame."""
    easing, resting = EASING * ramp(gap_frames, (KEPT_FRAMES, REST_FRAMES)), gap_frames >= REST_FRAMES
    _move_toward(state.rest, easing, easing if resting else DOUBT_GAIN, state)
    if gap_frames > MOUTH_KEPT_FRAMES:
        state.mouth_open += MOUTH_GAIN * (NEGLIGIBLE - state.mouth_open)
    return result.RESTING if resting else result.HELD


@inner
def _estimate(model: Floats, state: Any) -> None:
    """The posterior of the frame just extracted. A new model starts from the old one's last mean, so as not to jump."""
    mean = state.estimate.mean
    if state.model_changed:
        _regress(model, state)
        for c in range(state.channels):
            state.blend[c] = state.last_mean[c] - mean[c]
        state.model_changed, state.blend_frames = False, BLEND_FRAMES
    _set_inputs(posterior.input_count(model), state)
    _regress(model, state)
    state.blend_frames = max(state.blend_frames - 1, 0)
    for c in range(state.channels):
        mean[c] += state.blend_frames / BLEND_FRAMES * state.blend[c]
        state.last_mean[c] = mean[c]


@inner
def _set_inputs(count: int, state: Any) -> None:
    row = state.features.row
    for d in range(count):
        if state.features.cepstral:
            state.inputs[d] = 0.0
            for n in range(len(row)):
                state.inputs[d] += row[n] * state.projection[n, d]
        else:
            state.inputs[d] = row[d]


@inner
def _regress(model: Floats, state: Any) -> None:
    posterior.responsibilities(model, state.inputs, state.shares)
    posterior.moments(model, state.inputs, state.shares, state.estimate.mean, state.estimate.variance)


@inner
def _mix_in_consonant(state: Any) -> None:
    """Mix the estimated vowel with an average consonant, as far as the frame's formants are in doubt."""
    share, mean, variance = CONSONANT_SHARE * state.features.doubt, state.estimate.mean, state.estimate.variance
    for c in range(len(CONSONANT)):
        mean[c] = min(max(mean[c] + share * (CONSONANT[c] - mean[c]), -tract.PARAM_LIMIT), tract.PARAM_LIMIT)
        variance[c] += share * (state.rest.variance[c] - variance[c])


@inner
def _move_toward(target: Any, mean_gain: float, variance_gain: float, state: Any) -> None:
    output = state.output
    for c in range(state.channels):
        output.mean[c] += mean_gain * (target.mean[c] - output.mean[c])
        output.variance[c] += variance_gain * (target.variance[c] - output.variance[c])


@inner
def _write_row(index: int, tracking: int, state: Any, row: Floats) -> None:
    row[result.MOUTH_OPEN], row[result.SCALE] = state.mouth_open, state.scale
    row[result.INDEX], row[result.STATE] = index, tracking
    params = row[result.PARAMS :]
    std = params[state.channels :]
    for c in range(state.channels):
        params[c], std[c] = state.output.mean[c], math.sqrt(state.output.variance[c])
    if not state.features.cepstral:
        tract.measure(state.output.mean, std[state.channels :])
