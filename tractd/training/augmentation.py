"""Augments speech with synthetic rooms, microphones and noise."""

import numpy as np
from scipy import fft, signal

from tractd.dsp.frames import RATE
from tractd.models.mixture import Floats

REVERBERATION_SECONDS = (0.15, 1.0)  # from a bedroom to a bare kitchen
DIRECT_DB = (-8, 18)  # direct over reverberant sound: from across the room to close by
BAND_EDGES_HZ = (300, 700, 1500, 3500)  # each band between these rings for its own time,
BAND_SPREAD = 0.25  # which differs from the room's by about this share
EARLY_DECAY_SECONDS, EARLY_DB = (0.002, 0.03), (-5, 8)  # early echoes' time constant, and their level
ROOM_SHARE = 0.6  # of degraded copies; the others are spoken close to the microphone
COLOUR_DB = (1, 6)  # a microphone's ripple
RIPPLE_KNOTS = (6, 24)  # a ripple is drawn at this many frequencies
# The share of microphones that lose the lowest and the highest frequencies, and where they do.
LOW_CUT_SHARE, LOW_CUT_HZ = 0.3, (80, 300)
HIGH_CUT_SHARE, HIGH_CUT_HZ = 0.15, (5500, 7500)
NOISE_SLOPES = (0, 1.3)  # amplitude falls as frequency to this power: from white to darker than brown
NOISE_COLOUR_DB = 5.0
BUZZ_HZ = (50, 60, 100, 120)  # the mains, and the mains rectified
HUM_TOP_HZ = (2000, 8000)

_HZ = fft.rfftfreq(RATE, 1 / RATE)  # responses are a second long


def mix(samples: Floats, other: Floats, below_db: float) -> Floats:
    """The samples plus another sound, repeated to their length and that much weaker."""
    other = np.resize(other, len(samples))
    return samples + other * (samples.std() / max(float(other.std()), 1e-12) * 10 ** (-below_db / 20))


def reverberate(samples: Floats, response: Floats) -> Floats:
    """The samples as heard in a room with that impulse response, at the level that they had."""
    heard = signal.fftconvolve(samples, response)[: len(samples)]
    return heard * (samples.std() / max(heard.std(), 1e-12))


def random_curve(count: int, spacing: float, rng: np.random.Generator) -> Floats:
    """(count,): straight lines between standard normal values that lie `spacing` places apart."""
    position = np.arange(count) / spacing + rng.random()
    knots = rng.normal(size=int(position[-1]) + 2)
    return np.interp(position, np.arange(len(knots)), knots)


def _ripple(spread_db: float, rng: np.random.Generator) -> Floats:
    """A random, smooth gain at each of _HZ."""
    knots_hz = np.sort(rng.uniform(0, 1, rng.integers(*RIPPLE_KNOTS))) ** 2 * _HZ[-1]
    return 10 ** (np.interp(_HZ, knots_hz, rng.normal(0, spread_db, len(knots_hz))) / 20)


def through_microphone(response: Floats, rng: np.random.Generator) -> Floats:
    """An impulse response as a random microphone picks it up, 10 ms later."""
    gain = _ripple(rng.uniform(*COLOUR_DB), rng)
    if rng.random() < LOW_CUT_SHARE:
        gain /= np.sqrt(1 + (rng.uniform(*LOW_CUT_HZ) / np.maximum(_HZ, 1)) ** 4)
    if rng.random() < HIGH_CUT_SHARE:
        gain /= np.sqrt(1 + (_HZ / rng.uniform(*HIGH_CUT_HZ)) ** rng.uniform(8, 40))
    return np.roll(fft.irfft(fft.rfft(response, RATE) * gain), RATE // 100).astype(np.float32)


def random_colouring(spread_db: float, rng: np.random.Generator) -> Floats:
    """The impulse response of a random, smooth change of spectrum, 10 ms late."""
    return np.roll(fft.irfft(_ripple(spread_db, rng)), RATE // 100).astype(np.float32)


def random_room(rng: np.random.Generator) -> Floats:
    """The impulse response of a room and a microphone."""
    bands = np.digitize(_HZ, BAND_EDGES_HZ) == np.arange(len(BAND_EDGES_HZ) + 1)[:, None]
    seconds = rng.uniform(*REVERBERATION_SECONDS) * rng.lognormal(0, BAND_SPREAD, (len(bands), 1))
    decays = np.exp(np.log(1e-3) * np.arange(RATE) / (seconds * RATE))
    response = (fft.irfft(fft.rfft(rng.standard_normal(RATE)) * bands) * decays).sum(axis=0)
    response *= 10 ** (-rng.uniform(*DIRECT_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return through_microphone(response, rng)


def with_early_reflections(response: Floats, rng: np.random.Generator) -> Floats:
    """An impulse response with the dense first echoes of nearby walls and furniture, which colour it finely."""
    samples = np.arange(RATE // 10)
    echoes = rng.standard_normal(len(samples)) * np.exp(-samples / (RATE * rng.uniform(*EARLY_DECAY_SECONDS)))
    echoes *= 10 ** (rng.uniform(*EARLY_DB) / 20) / np.linalg.norm(echoes)
    echoes[0] += 1
    return signal.fftconvolve(response, echoes)


def random_noise(length: int, rng: np.random.Generator) -> Floats:
    """That many samples of coloured noise: a mains buzz, or a hiss that is steady, crackles or swells."""
    source = rng.standard_normal(length)
    match rng.choice(["buzz", "crackle", "swell", "steady"], p=[0.15, 0.15, 0.35, 0.35]):
        case "buzz":
            source[np.arange(0, length, RATE / rng.choice(BUZZ_HZ)).astype(int)] += 100
        case "crackle":
            bursts = np.repeat(rng.random(length // 40 + 1) < 0.02, 40)[:length]  # 2.5 ms each, 8 a second
            source *= 1 + rng.uniform(2, 10) * bursts
        case "swell":
            gains_db = rng.normal(0, 4, 2 + round(length / RATE * rng.uniform(0.5, 8)))
            source *= 10 ** (np.interp(np.arange(length), np.linspace(0, length, len(gains_db)), gains_db) / 20)
    return coloured(source, rng)


def random_hum(length: int, rng: np.random.Generator) -> Floats:
    """That many samples of the mains' harmonics with no hiss, so that every frame of it is alike."""
    hz = int(rng.choice(BUZZ_HZ))
    harmonics, spectrum = np.arange(hz, int(rng.uniform(*HUM_TOP_HZ)), hz), np.zeros(len(_HZ), complex)
    spectrum[harmonics] = np.exp(2j * np.pi * rng.random(len(harmonics))) / harmonics ** rng.uniform(*NOISE_SLOPES)
    return np.resize(fft.irfft(spectrum * _ripple(NOISE_COLOUR_DB / 2, rng)), length)


def coloured(white: Floats, rng: np.random.Generator) -> Floats:
    """White noise given a random spectrum, which falls and has ripples."""
    colour = _ripple(NOISE_COLOUR_DB, rng) / np.maximum(_HZ, rng.uniform(50, 500)) ** rng.uniform(*NOISE_SLOPES)
    return fft.irfft(fft.rfft(white) * np.interp(fft.rfftfreq(len(white), 1 / RATE), _HZ, colour), len(white))


def degrade(samples: Floats, noise_db: float, rng: np.random.Generator) -> Floats:
    """16 kHz samples through a random microphone, often in a room, with random noise that much weaker."""
    response = random_room(rng) if rng.random() < ROOM_SHARE else through_microphone(np.ones(1), rng)
    return mix(reverberate(samples, response), random_noise(len(samples), rng), noise_db).astype(np.float32)
