"""Tracks F1-F4: the network's estimates, smoothed by a Kalman filter and refined by the nearest LPC poles."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import formant_network, poles
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BIN_HZ, BINS, TO_MEAN_SQUARE, WINDOW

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


@inner
def track(power: NDArray, outputs: NDArray, state: Any, frame: Any) -> None:
    """Fill in a voiced frame's formants from its power spectrum (bins,) and the network's outputs (8,)."""
    log_hz, variance = state.log_hz, state.variance
    for n in range(4):  # a Kalman filter, so that a murky frame leans on the last and a clear one does not lag
        centre = formant_network.TYPICAL_LOG_HZ[n] + formant_network.UNIT[n] * outputs[n]
        noise = (formant_network.UNIT[n] * math.exp(outputs[4 + n])) ** 2.0
        drift = _DRIFT[n] ** 2.0 + _SURPRISE_SHARE * (centre - log_hz[n]) ** 2.0
        gain = 1 / (1 + noise / (variance[n] + drift)) if state.run else 1.0
        log_hz[n] += gain * (centre - log_hz[n])
        variance[n] = gain * noise
    state.run += 1
    log_scale = (log_hz[2] + log_hz[3]) / 2 - MAN_LOG_HZ
    state.log_scale += (log_scale - state.log_scale) / min(state.network.voice_frames, _SCALE_FRAMES)
    poles.fit(power, math.exp(state.log_scale), state.poles)

    least = _LEAST_HZ
    for n in range(4):
        hz = math.exp(log_hz[n])
        spread = hz * math.sqrt(variance[n])
        pole, bandwidth = poles.nearest(hz, state.poles)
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
    return 1 / (1 + distance**4.0 + (bandwidth_hz / _DOUBT_BANDWIDTH_HZ) ** 4.0)


@inner
def _harmonic_db(power: NDArray, hz: float, f0: float) -> float:
    """The level of the harmonic nearest to `hz`, relative to full scale."""
    strongest = 1e-12
    for b in range(max(2, int((hz - f0 / 2) / BIN_HZ)), min(BINS, int((hz + f0 / 2) / BIN_HZ) + 2)):
        strongest = max(strongest, power[b] * TO_MEAN_SQUARE[b] * _HARMONIC_BINS)
    return 10 * math.log10(strongest)
