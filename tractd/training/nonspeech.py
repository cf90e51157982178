"""Synthetic sounds that are not speech: steady noise, knocks, tones, and the calls of animals and babies."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from tractd.dsp.frames import RATE
from tractd.models.mixture import Floats
from tractd.training.augmentation import coloured, random_curve
from tractd.training.held_sounds import pulses, stretched


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _resonate(source: Floats, centres_hz: Floats, quality: float) -> Floats:
    return np.sum([signal.lfilter(*signal.iirpeak(hz, quality, fs=RATE), source) for hz in centres_hz], axis=0)


def steady_noise(count: int, rng: np.random.Generator) -> Floats:
    """Fans, rain, traffic and hiss: from white to brown, with ripples, and sometimes swelling."""
    noise = np.resize(coloured(rng.standard_normal(2 * RATE), rng), count)
    if rng.random() < 0.4:
        noise *= np.exp(rng.uniform(0, 0.6) * random_curve(count, RATE / _log_uniform(0.5, 30, rng), rng))
    return noise


def knocks(count: int, rng: np.random.Generator) -> Floats:
    """Ticks, keys, steps and crackle: short bursts that ring."""
    strikes = np.zeros(count)
    gap = RATE / _log_uniform(0.7, 25, rng)
    places = np.cumsum(rng.gamma(shape := rng.choice([1, 400]), gap / shape, int(count / gap) + 2)).astype(int) % count
    strikes[places] = rng.lognormal(0, 0.6, len(places))
    envelope = signal.lfilter([1], [1, -np.exp(-1 / (RATE * _log_uniform(0.001, 0.06, rng)))], strikes + 1e-9)
    bursts = envelope * rng.standard_normal(count)
    centres_hz = np.exp(rng.uniform(np.log(100), np.log(7000), 4))
    return _resonate(bursts, centres_hz, _log_uniform(1, 60, rng)) + rng.uniform(0, 0.2) * bursts


def tones(count: int, rng: np.random.Generator) -> Floats:
    """Beeps, chimes, chords and motors: partials of a fixed pitch, with no formants."""
    sound, start = np.zeros(count), 0
    length, slope = int(RATE * _log_uniform(0.08, 4, rng)), rng.uniform(0.5, 3)
    partials, notes = rng.choice([1, 1, 3, 10]), rng.choice([1, 1, 2, 3])
    seconds = np.arange(length, dtype=np.float32) / RATE
    decay = np.exp(-seconds * rng.choice([0, 2, 8]))
    while start < count:
        lowest_hz = _log_uniform(100, 3000 if partials < 10 else 900, rng)
        orders = np.arange(1, partials + 1)
        hz = np.outer(lowest_hz * 2 ** (rng.choice(12, notes, replace=False) / 12), orders).ravel()
        gains = np.tile(orders**-slope, notes) * (hz < RATE / 2)
        note = gains.astype(np.float32) @ np.sin(np.outer(2 * np.pi * hz, seconds).astype(np.float32)) * decay
        sound[start : start + length] = note[: count - start]
        start += int(length * rng.choice([1, 1.5, 3]))
    return sound


def calls(count: int, rng: np.random.Generator) -> Floats:
    """Barks, mews and crows: arches of a pitch above any speaking voice's, often rough."""
    pitch_hz = _log_uniform(400, 1000, rng)
    centres_hz = _log_uniform(700, 1500, rng) * np.array([1, 2.2, 3.6]) * rng.uniform(0.8, 1.25, 3)

    def call(bend: Floats) -> Floats:
        source = pulses(
            pitch_hz * np.exp(bend + _log_uniform(0.003, 0.15, rng) * random_curve(len(bend), RATE / 300, rng))
        )
        source += _log_uniform(0.02, 1.5, rng) * rng.standard_normal(len(bend))
        return _resonate(_resonate(source, centres_hz, 2), centres_hz, 3)

    return _repeated(call, count, rng)


def cries(vowel: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A baby's, from the middle of a real vowel played at twice its speed: half the tract, and twice the pitch."""
    speed, pressed = rng.uniform(1.8, 2.6), rng.uniform(0, 0.8)

    def cry(bend: Floats) -> Floats:
        places = np.cumsum(speed * np.exp(0.6 * bend))
        held = signal.lfilter([1, -pressed], 1, stretched(vowel, int(places[-1]) + 2, True, rng))
        held = signal.sosfilt(signal.butter(8, RATE / 2 / speed, fs=RATE, output="sos"), held)
        return np.interp(places, np.arange(len(held)), held)

    return _repeated(cry, count, rng)


def _repeated(call: Callable[[Floats], Floats], count: int, rng: np.random.Generator) -> Floats:
    """Calls with pauses between. `call` makes one from the bend of its log pitch (samples,)."""
    sound, start, seconds = np.zeros(count), 0, _log_uniform(0.12, 1.5, rng)
    while start < count:
        length = int(RATE * seconds * rng.uniform(0.6, 1.4))
        arch = np.sin(np.pi * np.linspace(0, 1, length) ** rng.uniform(0.4, 1.2)).clip(0)
        bend = rng.uniform(0.05, 0.5) * (arch - 0.7) + 0.03 * random_curve(length, RATE / 12, rng)
        sound[start : start + length] = (call(bend) * arch ** rng.uniform(0.3, 2))[: count - start]
        start += length + int(RATE * _log_uniform(0.1, 1.2, rng))
    return sound
