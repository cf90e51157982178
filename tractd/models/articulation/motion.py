"""The mapper's frame path: each frame's posterior, smoothed into movement.

It is one kernel because, live, caches are cold at every frame, and each numpy call would cost as much as all of it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import Frames
from tractd.dsp.jit import inner, kernel
from tractd.models.articulation import coarticulation, features, posterior, result, steady_sounds, tract, visemes
from tractd.models.articulation.features import ramp
from tractd.models.articulation.reference import MOST_CHANNELS, MOST_COMPONENTS, MOST_INPUTS, Reference
from tractd.models.mixture import Floats

# Untracked, the shape is kept for a closure's length, then eased away so that the lips have closed by `rest`.
KEPT_FRAMES, REST_FRAMES, EASING = 15.0, 30.0, 0.45
TRACT_KEPT_FRAMES = 3.0  # the vocal tract is tracked through closures, so it need not wait
DOUBT_GAIN = 0.12  # untracked, the variance grows to that of all speech in about a phone's length
MOUTH_GAIN, MOUTH_KEPT_FRAMES = 0.5, 1  # one frame of lost voicing does not shut the mouth
BLEND_FRAMES = 15  # a change of model fades in over this many tracked frames
NEGLIGIBLE = 1e-30  # values rest this far from 0: decaying on would pass through subnormal numbers, which are slow

OPEN_CM = (0.0, 1.6)  # between the lips, for mouth_open from 0 to 1
OPEN_PER_JAW = 0.15  # less shows between the same lips for each SD that the jaw is closed, as in /s/

_GAUSSIAN = np.dtype([("mean", float, MOST_CHANNELS), ("variance", float, MOST_CHANNELS)], align=True)

# One record for every reference, so that the kernel is compiled once. Only the start of each array is used.
STATE = np.dtype(
    [
        ("features", features.STATE),
        ("coarticulation", coarticulation.STATE),
        ("steady", steady_sounds.STATE),
        ("visemes", visemes.STATE),
        ("channels", np.int64),  # of the regression
        ("outputs", np.int64),  # those that are published
        ("last_speech", np.int64),  # that frame's index
        ("gain", float),  # the share of the way to each new estimate that the output moves
        ("scale", float),  # of the present voice
        ("mouth_open", float),  # by the sound alone, for a reference with no geometry
        ("vowel_count", np.int64),  # vowel frames so far
        ("model_changed", np.bool_),  # since the last tracked frame
        ("blend_frames", np.int64),  # left until the last change of model has faded in
        ("inputs", float, MOST_INPUTS),  # of the last tracked frame
        ("shares", float, MOST_COMPONENTS),  # its responsibilities
        ("estimate", _GAUSSIAN),  # its posterior
        ("last_mean", float, MOST_CHANNELS),  # as of the last one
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
    states, outputs = np.zeros(1, STATE), len(reference.outputs)
    states["features"] = features.new_state(reference.projection is not None)
    states["channels"], states["outputs"], states["gain"] = len(reference.channels), outputs, reference.gain
    states["last_speech"], states["visemes"]["weights"] = states["features"]["last"], visemes.AT_REST
    mean, variance = reference.resting()
    for shape in (states["output"], states["rest"]):
        shape["mean"][:, :outputs], shape["variance"][:, :outputs] = mean + NEGLIGIBLE, variance
    if reference.projection is None:
        states["coarticulation"]["path"] = reference.rest
        states["coarticulation"]["gap_cm"] = tract.GAP_MEAN + reference.rest @ tract.GAP_BASIS
    else:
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
        if frame.speech:
            tracking = _track(frame, model, state)
            if state.features.vowel and state.features.last == frame["index"]:
                _keep(frame, vowels[state.vowel_count % len(vowels)])
                state.vowel_count += 1
        else:
            tracking = _relax(frame["index"] - state.last_speech, state)
        _write_row(frame["index"], tracking, state, table[i])
    return len(frames), state.vowel_count


@inner
def _keep(frame: Any, vowel: Any) -> None:
    """Fill one VOWEL_FRAME."""
    vowel["index"], vowel.f0 = frame["index"], frame.f0
    for n in range(len(frame.mfcc)):
        vowel.mfcc[n] = frame.mfcc[n]
    for n in range(len(frame.formants)):
        vowel.formants[n] = frame.formants[n]


@inner
def _track(frame: Any, model: Floats, state: Any) -> int:
    """Move the output toward the estimate for a frame of speech."""
    state.last_speech = frame["index"]
    regressed = features.extract(frame, state.features)
    if regressed:
        _estimate(model, state)
    coarticulation.split_phones(frame, state.coarticulation)
    now, ahead = state.coarticulation.now, state.coarticulation.ahead
    steady_sounds.steady(frame, state.features.blur if frame.voiced else 1.0, state.steady, now, ahead)
    visemes.show_speech(now, ahead, state.visemes)
    if state.features.cepstral:
        _move_toward(state.estimate, state.gain, state.gain, state)
        state.mouth_open += MOUTH_GAIN * (state.features.radiating - state.mouth_open)
    else:
        trust = 1 - state.features.doubt if regressed else 0.0
        coarticulation.move(state.estimate, trust, state.coarticulation, state.output)
    return result.TRACKED


@inner
def _relax(gap_frames: int, state: Any) -> int:
    """Move the output toward rest, that long after the last frame of speech."""
    kept_frames = KEPT_FRAMES if state.features.cepstral else TRACT_KEPT_FRAMES
    easing, resting = EASING * ramp(gap_frames, (kept_frames, REST_FRAMES)), gap_frames >= REST_FRAMES
    _move_toward(state.rest, easing, easing if resting else DOUBT_GAIN, state)
    visemes.show_silence(state.visemes)
    state.steady.still_frames = 0.0
    coarticulation.pause(state.coarticulation, state.output)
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
def _move_toward(target: Any, mean_gain: float, variance_gain: float, state: Any) -> None:
    output = state.output
    for c in range(state.outputs):
        output.mean[c] += mean_gain * (target.mean[c] - output.mean[c])
        output.variance[c] += variance_gain * (target.variance[c] - output.variance[c])


@inner
def _write_row(index: int, tracking: int, state: Any, row: Floats) -> None:
    row[result.MOUTH_OPEN], row[result.SCALE] = state.mouth_open, state.scale
    row[result.INDEX], row[result.STATE] = index, tracking
    shape, params = state.output.mean, row[result.PARAMS :]
    std = params[state.outputs :]
    for c in range(state.outputs):
        params[c], std[c] = shape[c], math.sqrt(state.output.variance[c])
    if not state.features.cepstral:
        tract.measure(shape, std[state.outputs :])
        row[result.MOUTH_OPEN] = ramp(tract.gap_cm(shape, tract.LIPS) * (1 - OPEN_PER_JAW * shape[0]), OPEN_CM)
    weights = state.visemes.weights
    for v in range(len(weights)):
        row[len(row) + result.INDEX - len(weights) + v] = weights[v]
