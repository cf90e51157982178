"""Synthetic tries, and some real ones."""

from functools import cache

import numpy as np
import soundfile
from scipy import signal

from tests.dsp.sounds import noise, vowel
from tractd.dsp.audiofile import Samples
from tractd.dsp.frames import RATE
from tractd.practice.judge import judge
from tractd.practice.targets import TARGETS
from tractd.practice.tries import tries_in
from tractd.practice.voice import scale_of_try
from tractd.text.textgrid import read_tier

FORMANTS = {"IY": (290, 2250, 2950), "EH": (560, 1780, 2520), "AA": (730, 1150, 2450), "ER": (470, 1330, 1690)}
VOICES = {"man": (115, 1.0), "woman": (210, 1.17), "child": (270, 1.35)}


def faded(samples):
    return samples * signal.windows.tukey(len(samples), 0.15)


def held(sound, voice="man", seconds=0.5):
    """A vowel, by name or by its formants."""
    return faded(vowel(FORMANTS.get(sound, sound), *VOICES[voice], seconds=seconds, level_db=-24))


def hiss(peak_hz, seconds=0.6):
    band = signal.butter(2, (0.8 * peak_hz, min(1.35 * peak_hz, 7800)), "bandpass", fs=RATE, output="sos")
    samples = signal.sosfilt(band, noise(seconds, 0, seed=1))
    return faded(0.03 * samples / samples.std())


def in_turn(*sounds, pause=0.5, noise_db=-72):
    silence = np.zeros(round(pause * RATE))
    samples = np.concatenate([silence, *(part for sound in sounds for part in (sound, silence))])
    return samples + noise(len(samples) / RATE, noise_db)


def tries_of(samples):
    return list(tries_in(Samples(np.float32(samples)[:, None], RATE)))


@cache
def timit_words(speech_data):
    """The phones and the try of four words that every TIMIT speaker says."""
    found = []
    for path in sorted((speech_data / "timit").glob("*.flac")):
        samples, grid = soundfile.read(path)[0], path.with_suffix(".TextGrid")
        for word in ("dark", "suit", "greasy", "wash"):
            start, end, _ = next(one for one in read_tier(grid, "words") if one.label == word)
            said = {phone.label.upper() for phone in read_tier(grid, "phones") if start <= phone.start < end}
            tries = tries_of(in_turn(samples[round(start * RATE) : round(end * RATE)], noise_db=-85))
            found += [(said, one) for one in tries[-1:]]
    return found


def judged(attempt, target):
    return judge(attempt, TARGETS[target] if isinstance(target, str) else target, scale_of_try(attempt.frames))
