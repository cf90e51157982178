"""Pitch and periodicity, from the normalised cross-correlation of the band below 1 kHz."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import simd
from tractd.dsp.frames import RATE
from tractd.dsp.jit import inner

DECIMATION = 4
LOW_RATE = RATE // DECIMATION
TAPS = 32
_LOW_PASS = np.sinc(2 * 1000 / RATE * (np.arange(TAPS) - (TAPS - 1) / 2)) * np.hamming(TAPS)

MIN_LAG, MAX_LAG = 3, 64  # above a soprano's top F, 1,400 Hz, down to 62 Hz, which leaves out mains buzz
WIDTH = 80  # the last 20 ms are compared with what came one lag earlier
SPAN = WIDTH + MAX_LAG + 1  # low-rate samples that one estimate reads

_TILT = 0.8  # 6 dB an octave, down to 140 Hz
_LEAST_HEIGHT = 0.2  # of a peak in the correlation
_SUNG_LAG, _SUNG_HEIGHT = 5, 0.93  # above 900 Hz a voice is singing or squealing, and clearer than a tick or a hiss
_OCTAVE_COST = 0.08  # every multiple of the period correlates as well as the period: prefer the shortest
_JUMP_COST = 0.2  # per octave away from the last frame's period, up to one octave

# A strong harmonic looks like a high pitch, so periods far from the talker's running median have a cost per octave too.
_HABIT_COST, _RANGE_OCTAVES = 0.15, 0.6
_HABIT_STEP = 0.02  # octaves for each sure frame: a new talker is learned in half a second
_SURE = 0.8  # a correlation that a harmonic seldom reaches
_TYPICAL_LOG_LAG = math.log2(LOW_RATE / 160)
_LOG_LAG = np.log2(np.arange(MAX_LAG + 1).clip(1))

# In creak the pulses are irregular, and the best correlation is that of F1 as it rings between them.
_RINGING_MAX_LAG = 20  # F1 is never below 200 Hz
_RINGING_DB = 4.0  # the swing of energy that marks ringing an octave or more above the talker's usual pitch
_RINGING_DB_PER_OCTAVE = 16.0  # nearer to it, a swing is more often a consonant or an echo,
_UNBROKEN_DB = 4.0  # as it is when the period carries on from a sure one
_PULSE_RISE = 0.1  # the pulses' own period shows as a peak this far above the dying ones before it

STATE = np.dtype(
    [
        ("correlation", np.float32, MAX_LAG + 2),
        ("energy", float, SPAN + 1),  # the running sum of squares
        ("norms", float, MAX_LAG + 2),  # scratch
        ("lag", np.int64),  # these three are the last frame's
        ("strength", float),
        ("ringing", np.bool_),
        ("habit", float),
    ],
    align=True,
)


@inner
def decimate(signal: NDArray, low: NDArray) -> None:
    """Fill `low` with the band in which pitch is sought."""
    for n in range(len(low)):
        low[n] = simd.total(simd.load(_LOW_PASS, 0, TAPS) * simd.load(signal, n * DECIMATION, TAPS))


@inner
def estimate(low: NDArray, state: Any) -> tuple[float, float]:
    """(f0 in Hz, periodicity up to 1) of the low band (SPAN,) that ends with the frame."""
    _correlate(low, state)
    lag = _best_lag(state)
    if lag == 0:
        state.lag, state.strength, state.ringing = 0, 0.0, False
        return LOW_RATE / MAX_LAG, 0.0
    period, strength = _peak(state.correlation, lag)
    periodicity = (strength + _tilted_correlation(low, period)) / 2
    state.ringing = lag <= _RINGING_MAX_LAG and _is_ringing(period, state)
    if state.ringing:
        lag, period, strength = _pulse_period(state.correlation)
    state.lag, state.strength = lag, strength
    if strength > _SURE:
        state.habit += math.copysign(_HABIT_STEP, _octaves_below_habit(lag, state))
    return LOW_RATE / period, periodicity


@inner
def _correlate(low: NDArray, state: Any) -> None:
    correlation, energy, norms, now = state.correlation, state.energy, state.norms, low[MAX_LAG + 1 :]
    total = 0.0
    for n in range(SPAN):
        total += low[n] * low[n]
        energy[n + 1] = total
    products, first, second = simd.zeros(MAX_LAG, np.float32), np.float32(0), np.float32(0)
    for n in range(WIDTH):
        products += now[n] * simd.load(low, n, MAX_LAG)
    for n in range(WIDTH):
        first, second = first + now[n] * now[n], second + now[n] * low[MAX_LAG + n]
    correlation[0], correlation[1] = first, second
    simd.store(correlation, 2, simd.reverse(products))
    latest = energy[SPAN] - energy[SPAN - WIDTH] + 1e-30
    for n in range(MAX_LAG + 2):  # forward in time, or it is not vectorised
        norms[n] = 1 / math.sqrt(latest * max(energy[n + WIDTH] - energy[n], 0.01 * latest))
    for lag in range(MAX_LAG + 2):
        correlation[lag] *= norms[MAX_LAG + 1 - lag]


@inner
def _best_lag(state: Any) -> int:
    """The peak of the correlation with the best score, or 0 if there is none."""
    best, chosen = -np.inf, 0
    for lag in range(MIN_LAG, MAX_LAG + 1):
        if _is_peak(state.correlation, lag):
            height = _height(state.correlation, lag)
            if lag < _SUNG_LAG and height < _SUNG_HEIGHT:
                continue
            jump = min(1.0, abs(_LOG_LAG[lag] - _LOG_LAG[state.lag]))
            unusual = min(1.5, max(0.0, abs(_octaves_below_habit(lag, state)) - _RANGE_OCTAVES))
            doubt = min(1.0, max(0.0, (1 - height) / (1 - _SURE)))  # a clear period overrules the past
            surprise = _JUMP_COST * state.strength * jump + _HABIT_COST * unusual
            score = height - _OCTAVE_COST * _LOG_LAG[lag] - doubt * surprise
            if score > best:
                best, chosen = score, lag
    return chosen


@inner
def _octaves_below_habit(lag: int, state: Any) -> float:
    return _LOG_LAG[lag] - _TYPICAL_LOG_LAG - state.habit


@inner
def _is_peak(correlation: NDArray, lag: int) -> bool:
    middle = correlation[lag]
    return middle > _LEAST_HEIGHT and middle > correlation[lag - 1] and middle >= correlation[lag + 1]


@inner
def _cosine(correlation: NDArray, lag: int) -> tuple[float, float]:
    """(cos ω, b) of the curve a cos ωt + b sin ωt through a peak and its neighbours. A parabola would be too low."""
    left, middle, right = correlation[lag - 1], correlation[lag], correlation[lag + 1]
    cosine = min(0.9999, max(-0.7, (left + right) / (2 * middle)))
    return cosine, 0.5 * (right - left) / math.sqrt(1 - cosine * cosine)


@inner
def _height(correlation: NDArray, lag: int) -> float:
    _, odd = _cosine(correlation, lag)
    return min(1.0, math.sqrt(correlation[lag] * correlation[lag] + odd * odd))


@inner
def _peak(correlation: NDArray, lag: int) -> tuple[float, float]:
    """(period, height) of the peak at `lag`, between samples."""
    cosine, odd = _cosine(correlation, lag)
    return lag + math.atan(odd / correlation[lag]) / math.acos(cosine), _height(correlation, lag)


@inner
def _is_ringing(period: float, state: Any) -> bool:
    """Whether the energy of successive periods both falls and rises. Over true periods it has at most a trend."""
    energy, width = state.energy, round(period * math.ceil(6 / period))
    floor = 0.02 * energy[SPAN] * width / SPAN + 1e-30  # so that noise before an onset has no swing
    highest, lowest, fall, rise = 0.0, np.inf, 1.0, 1.0
    for end in range(SPAN, width - 1, -3):  # backward in time
        here = energy[end] - energy[end - width] + floor
        highest, lowest = max(highest, here), min(lowest, here)
        fall, rise = max(fall, here / lowest), max(rise, highest / here)
    swing_db = 10 * math.log10(fall if state.ringing else min(fall, rise))  # the next pulse may not have come yet
    nearness = max(0.0, 1 + _octaves_below_habit(round(period), state))
    unbroken = state.strength > _SURE and abs(period - state.lag) < 0.15 * period
    return swing_db > _RINGING_DB + _RINGING_DB_PER_OCTAVE * nearness + _UNBROKEN_DB * unbroken


@inner
def _pulse_period(correlation: NDArray) -> tuple[int, float, float]:
    """(lag, period, height) of the peak that rises most above an earlier one. Slower pulses give the longest lag."""
    lowest, best, chosen = 1.0, _PULSE_RISE, 0
    for lag in range(MIN_LAG, MAX_LAG + 1):
        if correlation[lag - 1] < correlation[lag] >= correlation[lag + 1]:
            height = _height(correlation, lag) if correlation[lag] > _LEAST_HEIGHT else correlation[lag]
            lowest = min(lowest, height)
            if lag > _RINGING_MAX_LAG and correlation[lag] > _LEAST_HEIGHT and height - lowest > best:
                best, chosen = height - lowest, lag
    if chosen == 0:
        return MAX_LAG, float(MAX_LAG), 0.0
    period, height = _peak(correlation, chosen)
    return chosen, period, height


@inner
def _tilted_correlation(low: NDArray, period: float) -> float:
    """The correlation again, with the lowest frequencies turned down: there, narrow-band rumble looks periodic."""
    lag = min(int(period), MAX_LAG - 1)
    now, past, share = low[MAX_LAG:], low[MAX_LAG - lag - 1 :], period - lag
    product = energy = earlier = 1e-30
    for n in range(WIDTH):
        x = now[n + 1] - _TILT * now[n]
        y = (1 - share) * (past[n + 2] - _TILT * past[n + 1]) + share * (past[n + 1] - _TILT * past[n])
        product, energy, earlier = product + x * y, energy + x * x, earlier + y * y
    return product / math.sqrt(energy * earlier)
