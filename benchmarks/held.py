"""Held phones made from real ones, by other code than made those that the phone network learned from."""

import numpy as np
from scipy import signal

from tractd.dsp.frames import RATE


def stretch(token, seconds, voiced, rng):
    """The middle of a phone's samples drawn out, by overlapping short pieces of it. A voice's are whole periods."""
    middle = token[len(token) // 4 : -len(token) // 5]
    out = np.zeros(round(seconds * RATE) + 1000)
    if voiced:
        lags = signal.correlate(middle, middle)[len(middle) - 1 :]
        period = 45 + (lags / np.arange(len(lags), 0, -1) ** 0.8)[45:220].argmax()
        piece, places = middle[: 2 * period], np.arange(0, len(middle) - 2 * period)
        matches = signal.correlate(middle, piece, "valid")[: len(places)]
        starts = [0, *signal.find_peaks(matches, distance=0.8 * period)[0]]
        at, n = 0.0, 0
        while at < seconds * RATE:
            n = np.clip(n + rng.choice([-1, 0, 0, 0, 1]), 0, len(starts) - 1)
            out[round(at) :][: 2 * period] += middle[starts[n] :][: 2 * period] * np.hanning(2 * period)
            at += period * (1 + 0.02 * np.sin(at / 1500))
    else:
        for at in range(0, round(seconds * RATE), 96):
            piece = middle[rng.integers(len(middle) - 192) :][:192]
            out[at : at + 192] += rng.choice([-1, 1]) * piece * np.sqrt(np.hanning(192))
    out = out[: round(seconds * RATE)]
    return out * np.minimum(1, np.minimum(np.arange(len(out)), np.arange(len(out))[::-1]) / 600)
