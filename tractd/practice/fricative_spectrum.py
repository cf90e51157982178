"""Measures of a fricative's spectrum, from its samples. The frames' own begin too late for one that opens a word."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tractd.dsp.frames import RATE

SPECTRUM_SAMPLES = 160  # short, so that the spectrum of noise is smooth
HISS_BAND_HZ = (1000, 7600)
TROUGH_BAND_HZ, PEAK_BAND_HZ = (1000, 2400), (3000, 7500)
TELEPHONE_TOP_HZ, HIGH_BAND_HZ = (2000, 3400), (4500, 8000)
LEAST_BACKGROUND_SAMPLES, LEAST_GAIN = RATE // 10, 0.05
LEAST_HIGH_SHARE = 3e-4  # speech with less of its power in the high band came through a telephone's

_HERTZ = np.fft.rfftfreq(SPECTRUM_SAMPLES, 1 / RATE)


def centroid_and_peak_hz(samples: NDArray, background: NDArray) -> tuple[float, float]:
    """With the noise of the `background` samples, if any, taken out by a Wiener filter. It would lower both."""
    spectra = _spectra(samples)
    if len(background) >= LEAST_BACKGROUND_SAMPLES:
        noise = np.median(_spectra(background), axis=0) / np.log(2)  # the mean, whatever else is there at times
        spectra *= np.maximum(1 - noise / spectra.mean(axis=0), LEAST_GAIN)
    spectra *= _within(HISS_BAND_HZ)
    spectra /= spectra.sum(axis=1, keepdims=True)  # so that the edge of a loud vowel counts no more than any moment
    return round(float(np.median(spectra @ _HERTZ))), float(_HERTZ[np.median(spectra, axis=0).argmax()])


def sibilance_db(samples: NDArray) -> float:
    """The spectrum's high peak over its low trough. It is large for /s/ and /ʃ/, and small for /f/ and /θ/."""
    power = np.median(_spectra(samples), axis=0)
    return float(10 * np.log10(power[_within(PEAK_BAND_HZ)].max() / power[_within(TROUGH_BAND_HZ)].min()))


def lacks_high_band(samples: NDArray) -> bool:
    """Whether there is far less power above a telephone's band than any speech has."""
    power = _spectra(samples).sum(axis=0)
    return bool(power[_within(HIGH_BAND_HZ)].sum() < LEAST_HIGH_SHARE * power[_within(TELEPHONE_TOP_HZ)].sum())


def _within(band_hz: tuple[int, int]) -> NDArray[np.bool_]:
    return np.clip(_HERTZ, *band_hz) == _HERTZ


def _spectra(samples: NDArray) -> NDArray:
    """The power (pieces, _HERTZ) in half-overlapping pieces."""
    pieces = sliding_window_view(samples, SPECTRUM_SAMPLES)[:: SPECTRUM_SAMPLES // 2] * np.hanning(SPECTRUM_SAMPLES)
    return np.abs(np.fft.rfft(pieces)) ** 2 + 1e-20
