"""Synthetic recordings of /hVd/ words, with TextGrids as aligners write them."""

import numpy as np
import soundfile
from praatio import textgrid

from tests.dsp.sounds import VOWELS, noise, vowel
from tractd.dsp.frames import RATE

WORDS = {"heed": ("IY1", VOWELS["i"]), "head": ("EH1", VOWELS["e"]), "hod": ("AA1", VOWELS["a"])}
MAN, WOMAN = (115, 1.0), (200, 1.17)  # pitch and scale
WORD_SECONDS = 0.5


def say(words, voice=MAN, start=0.0, seconds=None):
    """(samples, word intervals, phone intervals). A word may be (word, formants) to say it wrongly."""
    samples = np.zeros(round((seconds or start + WORD_SECONDS * len(words)) * RATE))
    word_tier, phone_tier = [], []
    for n, word in enumerate(words):
        word, formants = (word, WORDS[word][1]) if isinstance(word, str) else word
        a, b, c, d = (round(start + n * WORD_SECONDS + time, 3) for time in (0.1, 0.15, 0.35, 0.4))
        samples[round(b * RATE) : round(b * RATE) + 3200] = vowel(formants, *voice, seconds=0.2, level_db=-26)
        word_tier.append((a, d, word))
        phone_tier += [(a, b, "HH"), (b, c, WORDS[word][0]), (c, d, "D")]
    return samples + noise(len(samples) / RATE, -75), word_tier, phone_tier


def write_textgrid(path, tiers):
    end = max(float(interval[1]) for intervals in tiers.values() for interval in intervals)
    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


def write(path, samples, tiers):
    write_textgrid(path.with_suffix(".TextGrid"), tiers)
    soundfile.write(path, samples, RATE)
    return path


def record(path, words=tuple(WORDS), voice=MAN):
    samples, word_tier, phone_tier = say(words, voice)
    return write(path, samples, {"words": word_tier, "phones": phone_tier})
