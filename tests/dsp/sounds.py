"""Test signals. The vowel is a textbook cascade that shares no code with the voices that the network learned from."""

import functools

import numpy as np
import soundfile
from scipy import signal

from tractd import demo
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of

VOWELS = {"i": (290, 2250, 2950), "e": (530, 1840, 2480), "a": (730, 1150, 2450), "u": (330, 870, 2250)}

HIGH_VOWELS = {"i": (340, 3000, 3700, 4800), "u": (380, 1000, 3000, 4200), "a": (950, 1450, 3000, 4100)}  # a child's


def vowel(formants=VOWELS["e"], f0=120, scale=1.0, seconds=0.5, level_db=-20):
    pitch = f0 * (1 + 0.02 * np.sin(2 * np.pi * 5 * np.arange(round(seconds * RATE)) / RATE))
    phase = np.cumsum(2 * np.pi * pitch / RATE)
    samples = sum(np.cos(k * phase) / k for k in range(1, int(7500 / f0)))
    for n, hz in enumerate(scale * np.array([*formants, 3500, 4500, 5500, 6500, 7500])):
        if hz < 7700:
            pole = np.exp((2j * hz - (70 + 40 * n)) * np.pi / RATE)
            samples = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], samples)
    return samples / samples.std() * 10 ** (level_db / 20)


def resonated(source, formants, damping=1.0):
    """Through these resonances alone, between pauses. With no higher ones the spectrum falls steeply."""
    for hz in formants:
        pole = np.exp((2j * hz - damping * (50 + 0.03 * hz)) * np.pi / RATE)
        source = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], source)
    samples = np.pad(0.2 * source / np.abs(source).max(), RATE // 4)
    return samples + noise(len(samples) / RATE, -80)


def sung(formants, f0, db_per_octave, vibrato=0.01):
    """A note from 0.25 to 0.85 s, with F1 and F2 raised to clear the pitch as singers raise them."""
    time = np.arange(round(0.6 * RATE)) / RATE
    phase = np.cumsum(2 * np.pi * f0 * (1 + vibrato * np.sin(2 * np.pi * 5 * time)) / RATE)
    source = sum(np.sin(k * phase) * k ** (db_per_octave / 6) for k in range(1, int(7800 / f0)))
    return resonated(source * signal.windows.tukey(len(time), 0.15), np.maximum(formants, (f0, f0 + 200, 0, 0)))


def creak(formants, f0, jitter, damping, seed=0):
    """Sharp, uneven pulses from 0.25 to 0.85 s."""
    rng, pulses = np.random.default_rng(seed), np.zeros(round(0.6 * RATE))
    at = np.cumsum(RATE / f0 * rng.lognormal(0, jitter, 100)).astype(int)
    at = at[at < len(pulses)]
    pulses[at] = rng.lognormal(0, 2 * jitter, len(at))
    return resonated(signal.lfilter([1, -1], np.poly([0.95, 0.95]), pulses), formants, damping)


def noise(seconds, level_db, seed=0):
    return np.random.default_rng(seed).normal(0, 10 ** (level_db / 20), round(seconds * RATE))


def hiss(peak_hz, seconds, level_db=-30):
    """A sibilant: noise through the resonance of the cavity in front of the tongue, and little below it."""
    samples = signal.lfilter(*signal.iirpeak(peak_hz, 6, fs=RATE), noise(seconds, 0))
    samples = signal.sosfilt(signal.butter(2, 0.6 * peak_hz, "highpass", fs=RATE, output="sos"), samples)
    fade = np.minimum(np.arange(len(samples)) / 500, 1)
    return samples * fade * fade[::-1] / samples.std() * 10 ** (level_db / 20)


def tone(hz, seconds, level_db=-20, rate=RATE):
    return np.sqrt(2) * 10 ** (level_db / 20) * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


@functools.cache
def speech():
    """Three seconds of synthetic speech over a quiet room's noise."""
    samples = soundfile.read(demo.VOICES / "Linda" / "synthetic.flac", 3 * RATE)[0]
    return 0.5 * samples / np.abs(samples).max() + noise(3, -66)


def conditioned(samples, rate=RATE):
    conditioner = Conditioner(rate, samples[0].size)
    return np.concatenate([conditioner.push(samples), conditioner.flush()])


def analysed(samples, rate=RATE):
    return frames_of(conditioned(samples, rate))


def random_cuts(samples, seed):
    """Pieces of every size, from empty and single samples to long ones."""
    cuts = np.random.default_rng(seed).integers(0, len(samples), 30)
    return np.split(samples, np.sort(np.concatenate([[0, 1], cuts, cuts[:5], cuts[5:10] + 1])))


def assert_same_speech(frames, clean, formant_share=0.005, timbre_share=0.1):
    """The same voiced frames, with the same formants and timbre."""
    frames = frames[: len(clean)]
    assert np.mean(frames["voiced"] == clean["voiced"]) > 0.96
    both = frames["voiced"] & clean["voiced"]
    change = np.abs(frames["formants"][both, :3] / clean["formants"][both, :3] - 1)
    assert np.median(change, axis=0).max() < formant_share
    assert np.mean(change > 0.2) < 0.02
    timbre, clean_timbre = frames["timbre"][both, 1:], clean["timbre"][both, 1:]
    assert np.abs(timbre - clean_timbre).mean() < timbre_share * clean_timbre.std(axis=0).mean()
