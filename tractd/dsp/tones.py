"""Tone detection: tells a beep, a whistle or a hum from a voice.

A tone is one partial that stands alone. A soft, high "ee" or "oo" is almost that too, but unlike a whistle it has
overtones, and unlike a beep it wavers.
"""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import WINDOW_SAMPLES
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BIN_HZ, BINS, FFT_SIZE, TO_MEAN_SQUARE

_LOW, _HIGH = (round(hz / BIN_HZ) for hz in (200, 4000))  # where a voice's other partials are sought
_LOBE_BINS = 4  # the half-width of one partial, with a bin to spare
_ALONE_RATIO = 1e-3  # a partial stands alone if the next is 30 dB below it
_SPLATTER_RATIO, _EDGE_FRAMES = 0.1, 4  # a tone's start and end splatter into other bins while they are in the window
_TOO_SOON_DB = 15.0  # after such a rise the window is mostly empty, and a tone looks like anything else

_OVERTONE_RATIO = 15.0  # over the spectrum halfway to the next harmonics; noise reaches it in a frame now and then,
_OVERTONE_SHARE, _OVERTONES_NEEDED = 0.25, 0.5  # so it must do so in half of the last few

_WAVER_NEEDED = 0.0006  # the mean relative change of pitch in a frame; 0.3 % of vibrato gives this much
_WAVER_SHARE, _WAVER_CAP = 0.15, 0.002  # so one frame's change is never enough, and a voice is forgotten in 0.1 s
_CLEAR_PERIODICITY = 0.9  # below this, noise or an edge moves the pitch of a tone too
_NOTE_STEP = 0.04  # a larger change is another note

# Three neighbouring bins, weighted so, taper the Hamming window to nothing at its ends and so lower its sidelobes.
_TAPER_SIDE = 0.5 * cmath.exp(1j * math.pi * (WINDOW_SAMPLES - 1) / FFT_SIZE)
_TAPER_MIDDLE = -math.cos(math.pi * WINDOW_SAMPLES / FFT_SIZE)

STATE = np.dtype(
    [
        ("fundamental_bins", float),  # the last frame's, or 0 if it was not clear
        ("waver", float),  # these two are running means
        ("overtones", float),
        ("edge_frames", np.int64),  # counts down after a tone
    ],
    align=True,
)


@inner
def follow_pitch(spectrum: NDArray, f0: float, periodicity: float, state: Any) -> None:
    """Take in every frame, to know how much the pitch wavers. The spectrum gives it more finely than `f0` does."""
    before, change = state.fundamental_bins, 0.0
    state.fundamental_bins = _peak_near(spectrum, round(f0 / BIN_HZ)) if periodicity > _CLEAR_PERIODICITY else 0.0
    if abs(state.fundamental_bins - before) < _NOTE_STEP * before:
        change = abs(state.fundamental_bins / before - 1)
    state.waver += _WAVER_SHARE * (min(change, _WAVER_CAP) - state.waver) + 1e-30  # never denormal
    state.edge_frames -= 1


@inner
def is_tone(spectrum: NDArray, power: NDArray, rise_db: float, speaking: bool, state: Any) -> bool:
    """Whether a periodic frame is a tone or, unless someone is `speaking`, may be the edge of one.

    `spectrum` (2, bins) is complex and `power` is its square. The level has risen `rise_db` since the last frame.
    """
    peak, rival = _strongest_partial(power)
    if rival >= _ALONE_RATIO:
        starting = rise_db > _TOO_SOON_DB or rival < _SPLATTER_RATIO * rise_db / _TOO_SOON_DB
        edge = not speaking and (starting or state.edge_frames > 0)
        state.overtones = 0.0 if edge else state.overtones + _OVERTONE_SHARE * (1 - state.overtones)
        return edge
    fundamental = abs(peak - state.fundamental_bins) < 1
    heard = fundamental and _has_overtone(spectrum, state.fundamental_bins)
    state.overtones += _OVERTONE_SHARE * (heard - state.overtones) + 1e-30
    voice = state.overtones > _OVERTONES_NEEDED and state.waver > _WAVER_NEEDED
    state.edge_frames = 0 if voice else _EDGE_FRAMES
    return not voice


@inner
def _strongest_partial(power: NDArray) -> tuple[int, float]:
    """Its bin, and the next one's power as a share of it, which is exact only up to `_SPLATTER_RATIO`."""
    peak, strongest, second = 0, 1e-300, 0.0
    for b in range(2, BINS):
        if power[b] * TO_MEAN_SQUARE[b] > strongest:
            peak, strongest = b, power[b] * TO_MEAN_SQUARE[b]
    for b in range(_LOW, _HIGH):
        if abs(b - peak) > _LOBE_BINS:
            second = max(second, power[b] * TO_MEAN_SQUARE[b])
            if second > _SPLATTER_RATIO * strongest:
                break
    return peak, second / strongest


@inner
def _has_overtone(spectrum: NDArray, spacing_bins: float) -> bool:
    for harmonic in range(2, int(_HIGH / spacing_bins) + 1):
        below, above = round((harmonic - 0.5) * spacing_bins), round((harmonic + 0.5) * spacing_bins)
        valley = 0.0
        for b in range(-1, 2):
            valley += (_tapered_power(spectrum, below + b) + _tapered_power(spectrum, above + b)) / 6
        if _tapered_power(spectrum, round(harmonic * spacing_bins)) > _OVERTONE_RATIO * valley:
            return True
    return False


@inner
def _peak_near(spectrum: NDArray, b: int) -> float:
    """The place in bins of the peak within a bin of `b`, by a parabola through log powers; 0 if there is none."""
    left, middle, right = _tapered_power(spectrum, b - 1), _tapered_power(spectrum, b), _tapered_power(spectrum, b + 1)
    up, down = math.log(middle / left), math.log(middle / right)
    return b + 0.5 * (up - down) / (up + down) if abs(up - down) < 2 * (up + down) else 0.0


@inner
def _tapered_power(spectrum: NDArray, b: int) -> float:
    below, above = complex(spectrum[0, b - 1], spectrum[1, b - 1]), complex(spectrum[0, b + 1], spectrum[1, b + 1])
    value = (
        _TAPER_SIDE.conjugate() * below + _TAPER_MIDDLE * complex(spectrum[0, b], spectrum[1, b]) + _TAPER_SIDE * above
    )
    return value.real * value.real + value.imag * value.imag + 1e-300
