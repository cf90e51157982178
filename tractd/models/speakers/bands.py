"""Detects band-limited speech, and gives the features of the telephone band, which every microphone passes."""

from enum import StrEnum

import numpy as np

from tractd.dsp import timbre
from tractd.models.mixture import Floats
from tractd.models.speakers.hearing import DIMENSIONS, SLOPES, STATIC, STEEPEST_SLOPE, Steps, loudness

NARROW_CEPSTRA = 18  # more would follow the harmonics, which move with the pitch
LEAST_LOG = -60.0  # a filter's decay into digital silence goes lower, until single precision has no logarithm for it
PEAK_QUANTILE = 0.97  # of a turn's frames: its loud level, which one click does not move

# Speech is narrow-band if either range of frequencies is this many dB below the reference, after pre-emphasis. The
# first catches 8 kHz audio and the second 11 kHz. Real voices on dull microphones stay a few dB above both.
LEAST_LEVELS_DB = {(4400, 5400): -25.0, (5700, 6800): -32.0}
REFERENCE_HZ = (500, 3000)


class Band(StrEnum):
    WIDE = "wide"
    NARROW = "narrow"


def _filters(low_hz: float, high_hz: float) -> Floats:
    """What each cepstrum adds to the log energy of the filters in a range: (filters, cepstra)."""
    return timbre.DCT[(low_hz < timbre.CENTRES_HZ) & (high_hz > timbre.CENTRES_HZ)].astype(np.float32)


_NARROW_DCT = timbre.dct(timbre.NARROW_FILTERS, NARROW_CEPSTRA).astype(np.float32)
_TO_LEVELS_DB = np.array([_filters(*hz).mean(axis=0) - _filters(*REFERENCE_HZ).mean(axis=0) for hz in LEAST_LEVELS_DB])
_TO_LEVELS_DB *= 10 / np.log(10)


def band_of(mean_row: Floats) -> Band:
    """The band that speech fills, given the weighted mean of its rows, (DIMENSIONS,)."""
    return Band.NARROW if (_TO_LEVELS_DB @ mean_row[1:STATIC] < [*LEAST_LEVELS_DB.values()]).any() else Band.WIDE


def features(steps: Steps, band: Band) -> tuple[Floats, Floats]:
    """A turn's rows, (frames, dimensions), and their weights, (frames,). The narrow band needs the turn whole."""
    weights = steps["weights"].ravel()
    if band is Band.WIDE:
        return steps["rows"].reshape(-1, DIMENSIONS), weights
    logs = np.maximum(steps["narrow_logs"].reshape(-1, timbre.NARROW_FILTERS)[:-1], LEAST_LOG)
    energy = np.log(np.exp(logs).sum(axis=1))
    energy -= np.quantile(energy, PEAK_QUANTILE)
    static = np.column_stack([energy, logs @ _NARROW_DCT])
    slopes = np.clip(np.gradient(static[:, :SLOPES], axis=0), -STEEPEST_SLOPE, STEEPEST_SLOPE)
    return np.hstack([static, slopes]), weights[1:] * loudness(energy)
