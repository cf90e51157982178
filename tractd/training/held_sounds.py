"""Synthetic held phones. Corpora have few longer than a fifth of a second, and learners hold them for three.

There are several ways to make one, so that the network cannot learn the marks of any one of them.
"""

import numpy as np
from scipy import linalg, signal

from tractd.dsp.frames import RATE
from tractd.dsp.spectrum import PRE_EMPHASIS
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise, usual_pitch_hz
from tractd.models.mixture import Floats
from tractd.models.vowel_means import PETERSON_BARNEY
from tractd.training.augmentation import random_curve

# For each phone that can be held, the frequency in Hz below which its source is the voice and above which it is noise.
VOICED_BELOW_HZ = {
    **dict.fromkeys(("S", "SH", "F", "TH"), 0),
    **dict.fromkeys(("Z", "ZH", "V", "DH"), 900),
    **dict.fromkeys(("M", "N", "NG", "L", "R", "ER"), 4500),
    **dict.fromkeys(("IY", "IH", "EY", "EH", "AE", "AA", "AH", "AO", "OW", "UH", "UW"), 4500),
}
# F1 to F3 of men. Those of EY and OW are rounded from Hillenbrand and others (1995).
FORMANTS_HZ = {vowel: men for vowel, (men, *_) in PETERSON_BARNEY.items()} | {
    "EY": (440, 2090, 2690),
    "OW": (470, 910, 2460),
}
# The vocal tract's vowels that are nearest to each phone. English has no [y], which must still be heard as a vowel.
TRACT_VOWELS = {"IY": "i", "EY": "e", "EH": "ɛ", "AE": "a", "AA": "ɑ", "AO": "ɔ", "OW": "o", "UW": "uy", "AH": "ə"}
SIBILANT_PEAK_HZ = {"S": (4600, 7700), "SH": (2300, 3700)}  # the resonance of the cavity in front of the tongue
ORDER = 22  # poles enough for a nasal's spectrum, and too few to follow single harmonics
PITCH_HZ = (85, 260)  # before the change of speed that makes some voices children's
JITTER, DRIFT = 0.006, 0.04  # of the pitch, from one period to the next and over a third of a second
SHIMMER_DB = 1.5  # the level's drift
GRAIN, SEARCH = 160, 110  # samples: half of each piece of a stretched phone, and how far it may shift to fit


def pulses(pitch_hz: Floats) -> Floats:
    """A pulse train of unit power that follows the pitch (samples,), each pulse shared between two samples."""
    cycles = np.cumsum(pitch_hz) / RATE
    places = np.flatnonzero(np.diff(np.floor(cycles)))
    late = (np.ceil(cycles[places]) - cycles[places]) * RATE / pitch_hz[places]
    train = np.zeros(len(pitch_hz))
    train[places], train[places + 1] = 1 - late, late
    return (train - train.mean()) / max(train.std(), 1e-9)


def hold(token: Floats, phone: str, count: int, rng: np.random.Generator) -> Floats:
    """`count` samples of a phone, at the level of its `token`, which is the middle of a real one."""
    way = rng.random()
    if way < 0.25 and phone in SIBILANT_PEAK_HZ:
        held = _from_front_cavity(rng.uniform(*SIBILANT_PEAK_HZ[phone]), count, rng)
    elif way < 0.25 and phone in TRACT_VOWELS:
        held = _from_tract(str(rng.choice(list(TRACT_VOWELS[phone]))), count, rng)
    elif way < 0.42 and phone in FORMANTS_HZ:
        held = _from_formants(FORMANTS_HZ[phone], count, rng)
    elif way < 0.84:
        held = stretched(token, count, VOICED_BELOW_HZ[phone] > 0, rng)
    else:
        held = _predicted(token, count, VOICED_BELOW_HZ[phone], rng)
    held = signal.lfilter(*signal.butter(2, 70, "highpass", fs=RATE), held)
    held *= 10 ** (rng.uniform(0, SHIMMER_DB) * random_curve(count, RATE / 4, rng) / 20)
    return (held * token.std() / max(held.std(), 1e-12)).astype(np.float32)


def stretched(token: Floats, count: int, voiced: bool, rng: np.random.Generator) -> Floats:
    """Pieces of the token overlapped. A voice's are shifted to continue its periods, as in WSOLA."""
    last, pieces = len(token) - 2 * GRAIN, count // GRAIN + 2
    window = np.hanning(2 * GRAIN + 1)[:-1]
    if voiced:
        aims = last * (0.5 + rng.uniform(0, 0.3) * random_curve(pieces * GRAIN, RATE / 3, rng)[::GRAIN]).clip(0, 1)
        norms = np.sqrt(np.convolve(token**2, np.ones(GRAIN), "valid") + 1e-20)
        starts = [last // 2]
        for aim in aims[1:].astype(int):
            first, end = max(aim - SEARCH, 0), min(aim + SEARCH, last)
            likeness = np.correlate(token[first : end + GRAIN - 1], token[starts[-1] + GRAIN :][:GRAIN])
            starts.append(first + int(np.argmax(likeness / norms[first:end])))
        gains: np.ndarray = window
    else:
        starts, gains = list(rng.integers(last, size=pieces)), rng.choice([-1, 1], (pieces, 1)) * np.sqrt(window)
    grains = token[np.add.outer(starts, np.arange(2 * GRAIN))] * gains
    return (grains[1:, :GRAIN] + grains[:-1, GRAIN:]).ravel()[:count]


def _voice(count: int, pitch_hz: float, rng: np.random.Generator) -> Floats:
    unsteadiness = rng.uniform(0, 1.5) * (
        DRIFT * random_curve(count, RATE / 3, rng) + JITTER * random_curve(count, RATE / 150, rng)
    )
    return pulses(pitch_hz * np.exp(unsteadiness)) + rng.uniform(0, 0.45) ** 2 * rng.standard_normal(count)


def _predicted(token: Floats, count: int, voiced_below_hz: float, rng: np.random.Generator) -> Floats:
    """A new source through the token's spectrum, by linear prediction."""
    windowed = signal.lfilter([1, -PRE_EMPHASIS], 1, token) * np.hanning(len(token))
    lags = signal.correlate(windowed, windowed)[len(token) - 1 :][: ORDER + 1]
    lags[0] = lags[0] * (1 + 1e-6) + 1e-20
    poles = np.append(1, -linalg.solve_toeplitz(lags[:-1], lags[1:]))
    source = rng.standard_normal(count)
    if voiced_below_hz:
        edge_hz, voice = voiced_below_hz * rng.uniform(0.6, 1.6), _voice(count, rng.uniform(*PITCH_HZ), rng)
        source = signal.lfilter(*signal.butter(2, edge_hz, "highpass", fs=RATE), source)
        source += signal.lfilter(*signal.butter(2, edge_hz, fs=RATE), voice)
    return signal.lfilter([1], np.convolve(poles, [1, -PRE_EMPHASIS]), source)


def _from_formants(lowest_hz: tuple[int, ...], count: int, rng: np.random.Generator) -> Floats:
    """A cascade of resonators, for a voice from a man's to a child's."""
    size = rng.uniform(0.95, 1.3)
    formants_hz = size * np.array([*lowest_hz, 3500, 4500, 5500, 6500, 7500]) * rng.lognormal(0, 0.06, 8)
    if lowest_hz == FORMANTS_HZ["UW"]:  # it is further forward in many accents, and so is [y]
        formants_hz[1] *= rng.uniform(0.9, 2)
    samples = _voice(count, 115 * size**3.3 * rng.lognormal(0, 0.17), rng)
    for corner_hz in (80, np.exp(rng.uniform(np.log(500), np.log(20_000)))):  # the second softens the voice
        samples = signal.lfilter([1], [1, -np.exp(-2 * np.pi * corner_hz / RATE)], samples)
    for n, hz in enumerate(formants_hz[formants_hz < 7700]):
        pole = np.exp((2j * hz - (60 + 35 * n) * rng.lognormal(0, 0.3)) * np.pi / RATE)
        samples = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], samples)
    return samples


def _from_tract(ipa: str, count: int, rng: np.random.Generator) -> Floats:
    """A shape near one of the vocal tract's vowels, in a tract from a child's to a man's."""
    size = rng.uniform(0.45, 1)
    shape, pitch_hz = tract.VOWELS[ipa] + rng.normal(0, 0.1, 7), usual_pitch_hz(size) * rng.lognormal(0, 0.12)
    return synthesise(shape, count / RATE, size, pitch_hz, seed=int(rng.integers(2**31)))


def _from_front_cavity(peak_hz: float, count: int, rng: np.random.Generator) -> Floats:
    """A sibilant: noise through one resonance, with little below it and a shelf of any height above."""
    source = rng.standard_normal(count)
    ringing = signal.lfilter(*signal.iirpeak(peak_hz, rng.uniform(2, 9), fs=RATE), source)
    below = signal.butter(rng.integers(1, 4), rng.uniform(0.5, 0.85) * peak_hz, "highpass", fs=RATE)
    return signal.lfilter(*below, ringing + rng.uniform(0, 0.7) ** 2 * source)
