"""The short-time power spectrum, its filter banks, and the two cepstra taken from them."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import elementary, fourier, simd, timbre
from tractd.dsp.frames import FRAME, RATE, WINDOW_SAMPLES
from tractd.dsp.jit import inner, table

FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1
BIN_HZ = RATE / FFT_SIZE
PRE_EMPHASIS = 0.97
WINDOW = np.hamming(WINDOW_SAMPLES)
MEL_FILTERS = 26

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

_LOGS = MEL_FILTERS + BANDS + 1
_LANES = fourier.LANES
_ROW = BINS - 1 + _LANES  # a spectrum, up to a whole vector
_EDGE_ROW = EDGE_SAMPLES // 2

SPECTRA = np.dtype(
    [
        ("complex", float, (2, _ROW)),  # these two are of the pre-emphasised frame, in the first BINS
        ("power", float, _ROW + _EDGE_ROW),  # and then the edge's
        ("window", float, FFT_SIZE),  # these three are scratch
        ("edge", float, (2, _EDGE_ROW + _LANES)),
        ("butterflies", float, (2, 2, _ROW)),
        ("logs", float, _LOGS + 1),  # of the energies in the mel filters, in BANDS and in all; then one to spare
    ],
    align=True,
)

_PLAN, _EDGE_PLAN = fourier.plan(FFT_SIZE), fourier.plan(EDGE_SAMPLES)
_MFCC, _MFCC_LANES, _TIMBRE_LANES = FRAME["mfcc"].shape[0], 16, 32
_EMPTY = np.finfo(float).eps  # what python_speech_features takes for an energy of zero


@table
def _filters() -> tuple[NDArray, NDArray, NDArray]:
    """Each filter's first place in `power`, its width in whole vectors, and all their weights end to end."""
    from python_speech_features import get_filterbanks

    edge = np.arange(_EDGE_ROW)
    edge_bands = [((low <= edge) & (edge < high)) / (high - low) for low, high in pairwise(EDGE_BINS)]
    rows = [
        *get_filterbanks(MEL_FILTERS, FFT_SIZE, RATE),
        *timbre.FILTERBANK,
        *(np.pad(band, (_ROW, 0)) for band in edge_bands),
        np.ones(BINS),
    ]
    weights = [np.pad(np.trim_zeros(row), (0, -len(np.trim_zeros(row)) % _LANES)) for row in rows]
    firsts, widths = [np.argmax(row > 0) for row in rows], list(map(len, weights))
    return np.array(firsts, np.int16), np.array(widths, np.int16), np.concatenate(weights)


@table
def _transforms() -> tuple[NDArray, NDArray]:
    """From logs to `mfcc` and to `timbre`, each (filters, lanes). Column 0 and those to spare are zero."""
    from python_speech_features import lifter

    mel = timbre.dct(MEL_FILTERS, _MFCC - 1) * lifter(np.ones((1, _MFCC)))[:, 1:]
    return (
        np.pad(mel, ((0, 0), (1, _MFCC_LANES - _MFCC))),
        np.pad(timbre.DCT, ((0, 0), (1, _TIMBRE_LANES - timbre.CEPSTRA - 1))),
    )


@inner
def analyse(samples: NDArray, spectra: Any) -> None:
    """Fill one SPECTRA from a frame's samples, preceded by the one before them."""
    window, power, logs = spectra.window, spectra.power, spectra.logs
    _emphasise(samples, WINDOW, window)
    fourier.rfft(window, _PLAN, spectra.butterflies, spectra.complex)
    _square(spectra.complex, 1 / FFT_SIZE, power[:_ROW])
    _emphasise(samples[WINDOW_SAMPLES - EDGE_SAMPLES :], EDGE_WINDOW, window)
    fourier.rfft(window, _EDGE_PLAN, spectra.butterflies, spectra.edge)
    _square(spectra.edge, 1 / EDGE_SAMPLES, power[_ROW:])

    firsts, widths, weights = _filters()
    start = 0
    for k in range(_LOGS):
        energy = simd.zeros(_LANES, np.float64)
        for b in range(0, widths[k], _LANES):
            energy += simd.load(weights, start + b, _LANES) * simd.load(power, firsts[k] + b, _LANES)
        logs[k], start = simd.total(energy), start + widths[k]
    for k in range(_LOGS + 1):
        logs[k] = elementary.log(logs[k] if logs[k] > 0 else _EMPTY)


@inner
def _emphasise(samples: NDArray, taper: NDArray, window: NDArray) -> None:
    for n in range(0, len(taper), _LANES):
        emphasised = simd.load(samples, n + 1, _LANES) - PRE_EMPHASIS * simd.load(samples, n, _LANES)
        simd.store(window, n, simd.load(taper, n, _LANES) * emphasised)


@inner
def _square(spectrum: NDArray, scale: float, power: NDArray) -> None:
    for b in range(0, len(power), _LANES):
        real, imaginary = simd.load(spectrum, (0, b), _LANES), simd.load(spectrum, (1, b), _LANES)
        simd.store(power, b, (real * real + imaginary * imaginary) * scale)


@inner
def cepstra(spectra: Any, frame: Any) -> None:
    """Fill in a frame's `mfcc`, `timbre` and `narrow_logs`."""
    logs, scratch, (to_mfcc, to_timbre) = spectra.logs, spectra.window, _transforms()
    _transform(logs, to_mfcc, simd.zeros(_MFCC_LANES, np.float64), scratch, frame.mfcc)
    _transform(logs[MEL_FILTERS:], to_timbre, simd.zeros(_TIMBRE_LANES, np.float64), scratch, frame.timbre)
    frame.mfcc[0] = frame.timbre[0] = logs[_LOGS - 1]
    for k in range(timbre.NARROW_FILTERS):
        frame.narrow_logs[k] = logs[MEL_FILTERS + timbre.FIRST_NARROW + k]


@inner
def _transform(logs: NDArray, matrix: NDArray, sums: simd.Vector, scratch: NDArray, cepstrum: NDArray) -> None:
    for k in range(len(matrix)):
        sums += logs[k] * simd.load(matrix, (k, 0), len(sums))
    simd.store(scratch, 0, sums)
    for c in range(len(cepstrum)):
        cepstrum[c] = scratch[c]
