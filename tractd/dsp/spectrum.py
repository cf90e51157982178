"""The short-time power spectrum, its filter banks, and the two cepstra taken from them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import fourier, timbre
from tractd.dsp.frames import FRAME, RATE, WINDOW_SAMPLES
from tractd.dsp.jit import inner, table

FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1
BIN_HZ = RATE / FFT_SIZE
PRE_EMPHASIS = 0.97
WINDOW = np.hamming(WINDOW_SAMPLES)
MEL_FILTERS = 26
FILTERS = MEL_FILTERS + timbre.FILTERS

# (bins,): turns the pre-emphasised power spectrum into each bin's share of the signal's mean square.
TO_MEAN_SQUARE = 2 / np.sum(WINDOW**2) / np.abs(1 - PRE_EMPHASIS * np.exp(-1j * np.linspace(0, np.pi, BINS))) ** 2

# That window all but hides a frame's newest samples. The edge's leans on them, and so shows a release 9 ms sooner.
EDGE_SAMPLES, _EDGE_FALL = 128, 24
_EDGE_RISE = EDGE_SAMPLES - _EDGE_FALL
EDGE_WINDOW = np.concatenate(
    [np.hanning(2 * _EDGE_RISE + 1)[1 : _EDGE_RISE + 1], np.hanning(2 * _EDGE_FALL + 3)[-_EDGE_FALL - 1 : -1]]
)
# The bounds of its bands, in bins of 125 Hz: single ones where F2 moves, then wider ones up to 7.5 kHz.
EDGE_BINS = np.array([*range(1, 17), *range(17, 33, 2), 33, 36, 39, 42, 45, 49, 53, 57, 61])
BANDS = timbre.FILTERS + len(EDGE_BINS) - 1  # the timbre filters, then the edge's bands
BAND_HZ = np.concatenate(
    [timbre.FILTERBANK @ np.arange(BINS) * BIN_HZ, (EDGE_BINS[:-1] + EDGE_BINS[1:] - 1) / 2 * RATE / EDGE_SAMPLES]
)

SPECTRA = np.dtype(
    [
        ("complex", complex, BINS),  # these two are of the pre-emphasised frame
        ("power", float, BINS),
        ("logs", float, MEL_FILTERS + BANDS),  # of the energies in the mel filters, then in BANDS
        ("window", float, FFT_SIZE),  # the rest is scratch
        ("edge", complex, EDGE_SAMPLES // 2 + 1),
        ("butterflies", float, (4, FFT_SIZE // 2)),
    ],
    align=True,
)

_PLAN, _EDGE_PLAN = fourier.plan(FFT_SIZE), fourier.plan(EDGE_SAMPLES)
_EMPTY = np.finfo(float).eps  # what python_speech_features takes for an energy of zero


@table
def _tables() -> tuple[NDArray, ...]:
    """Each filter's first bin and width, their weights end to end, and the two transforms (cepstra, filters)."""
    from python_speech_features import get_filterbanks, lifter

    filters = np.vstack([get_filterbanks(MEL_FILTERS, FFT_SIZE, RATE), timbre.FILTERBANK])
    cepstra = FRAME["mfcc"].shape[0]
    mel_dct = timbre.dct(MEL_FILTERS, cepstra - 1) * lifter(np.ones((1, cepstra)))[:, 1:]
    used = filters > 0
    first, widths = used.argmax(axis=1), used.sum(axis=1)  # unsigned, so that indexing needs no check of the sign
    return first.astype(np.uint64), widths.astype(np.uint64), filters[used], mel_dct.T.copy(), timbre.DCT.T.copy()


@inner
def analyse(samples: NDArray, spectra: Any) -> None:
    """Fill one SPECTRA from a frame's samples, preceded by the one before them."""
    window, power, logs = spectra.window, spectra.power, spectra.logs
    for n in range(WINDOW_SAMPLES):
        window[n] = WINDOW[n] * (samples[n + 1] - PRE_EMPHASIS * samples[n])
    fourier.rfft(window, _PLAN, spectra.butterflies, spectra.complex)
    for b in range(BINS):
        value = spectra.complex[b]
        power[b] = (value.real * value.real + value.imag * value.imag) / FFT_SIZE
    first, widths, weights, _, _ = _tables()
    start = np.uint64(0)
    for k in range(FILTERS):
        energy = 0.0
        for b in range(widths[k]):
            energy += weights[start + b] * power[first[k] + b]
        start += widths[k]
        logs[k] = math.log(energy if energy > 0 else _EMPTY)

    newest = samples[WINDOW_SAMPLES - EDGE_SAMPLES :]
    for n in range(EDGE_SAMPLES):
        window[n] = EDGE_WINDOW[n] * (newest[n + 1] - PRE_EMPHASIS * newest[n])
    fourier.rfft(window, _EDGE_PLAN, spectra.butterflies, spectra.edge)
    for k in range(len(EDGE_BINS) - 1):
        energy = 0.0
        for b in range(EDGE_BINS[k], EDGE_BINS[k + 1]):
            energy += spectra.edge[b].real ** 2 + spectra.edge[b].imag ** 2
        energy /= EDGE_SAMPLES * (EDGE_BINS[k + 1] - EDGE_BINS[k])
        logs[FILTERS + k] = math.log(energy if energy > 0 else _EMPTY)


@inner
def cepstra(spectra: Any, frame: Any) -> None:
    """Fill in a frame's `mfcc`, `timbre` and `narrow_logs`."""
    power, logs = spectra.power, spectra.logs
    _, _, _, mel_dct, timbre_dct = _tables()
    energy = 0.0
    for b in range(BINS):
        energy += power[b]
    frame.mfcc[0] = frame.timbre[0] = math.log(energy if energy > 0 else _EMPTY)
    for c in range(len(mel_dct)):
        total = 0.0
        for k in range(MEL_FILTERS):
            total += mel_dct[c, k] * logs[k]
        frame.mfcc[c + 1] = total
    for c in range(len(timbre_dct)):
        total = 0.0
        for k in range(FILTERS - MEL_FILTERS):
            total += timbre_dct[c, k] * logs[MEL_FILTERS + k]
        frame.timbre[c + 1] = total
    for k in range(timbre.NARROW_FILTERS):
        frame.narrow_logs[k] = logs[MEL_FILTERS + timbre.FIRST_NARROW + k]
