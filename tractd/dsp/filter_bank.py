"""Kaldi's mel filter bank with its default options and 80 filters, which is the speaker embedder's input."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tractd.dsp.frames import HOP_SAMPLES, RATE, WINDOW_SAMPLES

FILTERS, FFT_SIZE = 80, 512
LOWEST_HZ, BREAK_HZ = 20, 700
PRE_EMPHASIS, POVEY_EXPONENT = 0.97, 0.85

_EDGES = np.linspace(np.log1p(LOWEST_HZ / BREAK_HZ), np.log1p(RATE / 2 / BREAK_HZ), FILTERS + 2)
CENTRES_HZ = BREAK_HZ * np.expm1(_EDGES[1:-1])


def mel_energies(samples: NDArray[np.floating]) -> NDArray[np.float32]:
    """The energies (frames, FILTERS) of the whole frames in (samples,), of which there must be one."""
    window, triangles = _tables()
    frames = sliding_window_view(samples.astype(np.float32), WINDOW_SAMPLES)[::HOP_SAMPLES]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= PRE_EMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
    spectra = np.fft.rfft(frames * window, FFT_SIZE)
    return (spectra.real**2 + spectra.imag**2) @ triangles


@cache
def _tables() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The window (WINDOW_SAMPLES,), and the filters (bins, FILTERS), which are triangles on the mel scale."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / BREAK_HZ)[:, None]
    triangles = np.maximum(0, 1 - np.abs(mels - _EDGES[1:-1]) / (_EDGES[1] - _EDGES[0]))
    return (np.hanning(WINDOW_SAMPLES) ** POVEY_EXPONENT).astype(np.float32), triangles.astype(np.float32)
