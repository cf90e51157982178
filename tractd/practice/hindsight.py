"""The phone probabilities of a whole try, which are surer than those that each frame had as it came."""

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import HOP_SAMPLES, Frames
from tractd.dsp.phones import AHEAD_FRAMES, BEHIND_FRAMES, INDEX, SILENCE
from tractd.practice.fricative_spectrum import sibilance_db
from tractd.practice.tracks import SMOOTHING_FRAMES, runs, smoothed

HELD_FRAMES = 40
STEADY_LAG_FRAMES = 10
STEADY_DISTANCE = 30.0  # between MFCC; two phones lie further apart, and two parts of a hiss less
# With no vowel beside it to show its loudness, the network takes many an /s/ for /f/ or /θ/. In LibriSpeech, nineteen
# in twenty of those have less sibilance than the first of these, and three in four of /s/ more than the second.
SIBILANCE_DB = (17.5, 22.0)
_FLAT_FRICATIVES = [INDEX["F"], INDEX["TH"]]


def held_sounds(frames: Frames) -> list[slice]:
    """The long stretches in which the spectrum hardly changes, each with all around it that sounds the same.

    One that begins or ends the try takes in the pause there, in which the network guesses at what is to come.
    """
    cepstra = np.column_stack([smoothed(track) for track in frames["mfcc"][:, 1:].T])
    lag = STEADY_LAG_FRAMES
    steady = np.linalg.norm(cepstra[lag:] - cepstra[:-lag], axis=1) < STEADY_DISTANCE
    steady &= frames["speech"][lag:] & frames["speech"][:-lag]
    spoken, found = np.flatnonzero(frames["speech"]), list[slice]()
    for run in runs(steady):
        if len(run) + lag < HELD_FRAMES or (found and run[-1] < found[-1].stop):
            continue
        alike = np.linalg.norm(cepstra - np.median(cepstra[run], axis=0), axis=1) < STEADY_DISTANCE
        alike &= frames["speech"]
        alike[run[0] : run[-1] + lag] = True
        whole = next(places for places in runs(alike, lag) if run[0] in places)
        start, stop = whole[0] - SMOOTHING_FRAMES, whole[-1] + 1 + SMOOTHING_FRAMES
        found.append(slice(start if start > spoken[0] else 0, stop if stop <= spoken[-1] else len(frames)))
    return found


def phones_in_hindsight(frames: Frames) -> NDArray[np.float32]:
    """Each frame's probabilities (frames, PHONES), as the network gave them a little later."""
    return np.concatenate([frames["phones_behind"][BEHIND_FRAMES:], frames["phones"][-BEHIND_FRAMES:]])


def held_phones(phones: NDArray, speech: NDArray[np.bool_], samples: NDArray, held: slice) -> NDArray:
    """The probabilities (PHONES,) of a held sound as a whole, since over a second the network wavers."""
    mean = np.average(phones[held], axis=0, weights=speech[held])
    first, last = held.start + np.flatnonzero(speech[held])[[0, -1]]
    sibilance = sibilance_db(samples[first * HOP_SAMPLES : last * HOP_SAMPLES])
    moved = np.interp(sibilance, SIBILANCE_DB, (0, 1)) * mean[_FLAT_FRICATIVES]
    mean[_FLAT_FRICATIVES] -= moved
    mean[INDEX["S"]] += moved.sum()
    return mean


def frames_in_hindsight(frames: Frames, phones: NDArray[np.float32]) -> Frames:
    """The frames with these probabilities (frames, PHONES) in place of their own, and a true forecast."""
    later = frames.copy()
    later["phones"] = phones
    later["phones_ahead"] = phones[np.minimum(np.arange(len(phones)) + AHEAD_FRAMES, len(phones) - 1)]
    later["speech"] |= phones[:, :SILENCE].sum(axis=1) > 0.5  # a word's first closure is silent
    return later
