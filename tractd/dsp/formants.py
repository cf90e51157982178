"""Tracks F1-F4: the network's estimates, smoothed by a Kalman filter and refined by the nearest LPC poles."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import formant_network, poles
from tractd.dsp.frames import BATCH_FRAMES, Frames
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BIN_HZ, BINS, MEL_FILTERS, TO_MEAN_SQUARE, WINDOW

_DRIFT = np.array([0.06, 0.04, 0.025, 0.02])  # how far a log formant may well move in a frame
_SURPRISE_SHARE = 1.0  # formants also jump, as when a nasal gives way to /r/: so a large surprise is believed sooner
MAN_LOG_HZ = math.log(2450 * 3420) / 2  # between his F3 and F4, which depend little on the vowel
_SCALE_FRAMES = 8  # steady enough to hold one band through a vowel, and quick to follow a new talker

# How far a trusted pole draws the estimate. F1 is the pole itself, as phoneticians measure it; above it, the pole and
# the network are about as good as each other, and their mean is better.
_POLE_SHARE = np.array([1.0, 0.6, 0.6, 0.6])
_DOUBT_SPREADS = 4.0  # a pole is half trusted this far from the network, plus half the gap between harmonics,
_DOUBT_BANDWIDTH_HZ = 500.0  # or when it is this wide
_LEAST_HZ, _LEAST_GAP_HZ = 150.0, 50.0
_HARMONIC_BINS = 2 * (BINS - 1) * np.sum(WINDOW**2) / np.sum(WINDOW) ** 2  # a harmonic's power over its highest bin's

STATE = np.dtype(
    [
        ("log_hz", float, 4),
        ("variance", float, 4),
        ("log_scale", float),
        ("run", np.int64),  # voiced frames since the last unvoiced one
        ("network", formant_network.STATE),
        ("poles", poles.STATE),
    ],
    align=True,
)
# The voiced frames that wait for the network.
WORK = np.dtype(
    [
        ("layers", formant_network.LAYERS),
        ("power", float, (BATCH_FRAMES, BINS)),
        ("places", np.int64, BATCH_FRAMES),  # in the batch
        ("runs", np.int64, BATCH_FRAMES),  # these two are the state's, as of each frame
        ("voice_frames", np.int64, BATCH_FRAMES),
        ("count", np.int64),
    ],
    align=True,
)


@inner
def observe(spectra: Any, f0: float, place: int, state: Any, work: Any, cues: NDArray) -> None:
    """Take in a voiced frame at that place in its batch, and fill its `cues` (CUES,)."""
    formant_network.observe(spectra.logs[MEL_FILTERS:], f0, state.run, state.network, cues)
    row = work["count"]
    for k in range(formant_network.CUES):
        work.layers[0, row, k] = cues[k]
    for b in range(BINS):
        work.power[row, b] = spectra.power[b]
    work.places[row], work.runs[row], work.voice_frames[row] = place, state.run, state.network.voice_frames
    state.run, work["count"] = state.run + 1, row + 1


@inner
def skip(state: Any, frame: Any) -> None:
    """Take in a frame without a voice."""
    state.run = 0
    for n in range(4):
        frame.formants[n] = frame.spreads[n] = frame.bandwidths[n] = frame.amplitudes[n] = np.nan


@inner
def track(weights: NDArray, state: Any, work: Any, frames: Frames) -> None:
    """Fill in the formants of the batch's voiced frames."""
    formant_network.predict(weights, work["count"], work.layers)
    for row in range(work["count"]):
        _smooth(work.layers[0, row], work.runs[row], work.voice_frames[row], state)
        _refine(work.power[row], state, frames[work.places[row]])
    work["count"] = 0


@inner
def _smooth(outputs: NDArray, run: int, voice_frames: int, state: Any) -> None:
    """A Kalman filter on the network's outputs (8,): a murky frame leans on the last, and a clear one does not lag."""
    log_hz, variance = state.log_hz, state.variance
    for n in range(4):
        centre = formant_network.TYPICAL_LOG_HZ[n] + formant_network.UNIT[n] * outputs[n]
        noise = (formant_network.UNIT[n] * math.exp(outputs[4 + n])) ** 2.0
        drift = _DRIFT[n] ** 2.0 + _SURPRISE_SHARE * (centre - log_hz[n]) ** 2.0
        gain = 1 / (1 + noise / (variance[n] + drift)) if run else 1.0
        log_hz[n] += gain * (centre - log_hz[n])
        variance[n] = gain * noise
    log_scale = (log_hz[2] + log_hz[3]) / 2 - MAN_LOG_HZ
    state.log_scale += (log_scale - state.log_scale) / min(voice_frames, _SCALE_FRAMES)


@inner
def _refine(power: NDArray, state: Any, frame: Any) -> None:
    """Draw each smoothed formant toward the nearest pole of the power spectrum (bins,)."""
    poles.fit(power, math.exp(state.log_scale), state.poles)
    for n in range(4):
        state.poles.sought_hz[n] = math.exp(state.log_hz[n])
    poles.find_nearest(state.poles)
    least = _LEAST_HZ
    for n in range(4):
        hz, pole, bandwidth = state.poles.sought_hz[n], state.poles.hz[n], state.poles.bandwidths_hz[n]
        spread = hz * math.sqrt(state.variance[n])
        trust = pole_trust(pole - hz, bandwidth, spread, frame.f0)
        hz = max(least, hz + trust * _POLE_SHARE[n] * (pole - hz))
        least = hz + _LEAST_GAP_HZ
        frame.formants[n], frame.spreads[n] = hz, spread
        frame.bandwidths[n] = trust * min(bandwidth, 1e4) + (1 - trust) * _DOUBT_BANDWIDTH_HZ
        frame.amplitudes[n] = _harmonic_db(power, hz, frame.f0)


@inner
def pole_trust(distance_hz: float, bandwidth_hz: float, spread_hz: float, f0: float) -> float:
    """From 0 to 1: how surely a pole this far from an estimate, and this wide, is the formant."""
    distance = distance_hz / (_DOUBT_SPREADS * spread_hz + f0 / 2)
    return 1 / (1 + distance**4 + (bandwidth_hz / _DOUBT_BANDWIDTH_HZ) ** 4)


@inner
def _harmonic_db(power: NDArray, hz: float, f0: float) -> float:
    """The level of the harmonic nearest to `hz`, relative to full scale."""
    strongest = 1e-12
    for b in range(max(2, int((hz - f0 / 2) / BIN_HZ)), min(BINS, int((hz + f0 / 2) / BIN_HZ) + 2)):
        strongest = max(strongest, power[b] * TO_MEAN_SQUARE[b] * _HARMONIC_BINS)
    return 10 * math.log10(strongest)
