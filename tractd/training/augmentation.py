"""Augments speech with synthetic rooms, microphones and noise."""

import numpy as np
from scipy import fft, signal

from tractd.dsp.frames import RATE
from tractd.models.mixture import Floats

REVERBERATION_SECONDS = (0.15, 0.8)  # from a bedroom to a bare kitchen
DIRECT_DB = (-3, 18)  # direct over reverberant sound: from across the room to close by
BAND_EDGES_HZ = (300, 700, 1500, 3500)  # each band between these rings for its own time,
BAND_SPREAD = 0.25  # which differs from the room's by about this share
COLOUR_DB = 2.0  # a microphone's ripple, drawn at a few frequencies
NOISE_DB = (15, 45)  # speech over noise
NOISE_SLOPES = (0, 1)  # amplitude falls as frequency to this power: from white to brown

_HZ = fft.rfftfreq(RATE, 1 / RATE)  # responses and noises are a second long


def mix(samples: Floats, other: Floats, below_db: float) -> Floats:
    """The samples plus another sound, repeated to their length and that much weaker."""
    other = np.resize(other, len(samples))
    return samples + other * (samples.std() / max(float(other.std()), 1e-12) * 10 ** (-below_db / 20))


def reverberate(samples: Floats, response: Floats) -> Floats:
    """The samples as heard in a room with that impulse response, at the level that they had."""
    heard = signal.fftconvolve(samples, response)[: len(samples)]
    return heard * (samples.std() / max(heard.std(), 1e-12))


def random_room(rng: np.random.Generator) -> Floats:
    """The impulse response of a room and a microphone."""
    bands = np.digitize(_HZ, BAND_EDGES_HZ) == np.arange(len(BAND_EDGES_HZ) + 1)[:, None]
    seconds = rng.uniform(*REVERBERATION_SECONDS) * rng.lognormal(0, BAND_SPREAD, (len(bands), 1))
    decays = np.exp(np.log(1e-3) * np.arange(RATE) / (seconds * RATE))
    response = (fft.irfft(fft.rfft(rng.standard_normal(RATE)) * bands) * decays).sum(axis=0)
    response *= 10 ** (-rng.uniform(*DIRECT_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    knots_hz = np.sort(rng.uniform(0, 1, 12)) ** 2 * _HZ[-1]
    colour = 10 ** (np.interp(_HZ, knots_hz, rng.normal(0, COLOUR_DB, len(knots_hz))) / 20)
    return np.roll(fft.irfft(fft.rfft(response) * colour), RATE // 100).astype(np.float32)


def degrade(samples: Floats, rng: np.random.Generator) -> Floats:
    """16 kHz samples in a random room with random noise."""
    noise = fft.irfft(fft.rfft(rng.standard_normal(RATE)) / np.maximum(_HZ, 50) ** rng.uniform(*NOISE_SLOPES))
    return mix(reverberate(samples, random_room(rng)), noise, rng.uniform(*NOISE_DB)).astype(np.float32)
