"""Formants, bandwidths and pitch at five points of a vowel, with hindsight.

The tracker has run forward over the sound and backward over it. A robust line through both runs' frames near a point
says which resonance is which, and the poles of several linear predictors centred there say exactly where each lies.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import formants, poles
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE, WINDOW_SAMPLES, Frames, centre_seconds
from tractd.dsp.jit import kernel
from tractd.dsp.spectrum import FFT_SIZE, PRE_EMPHASIS, WINDOW

PERCENTS = (20, 35, 50, 65, 80)
MIDDLE = PERCENTS.index(50)

_REACH_FRAMES = 6  # a point with no voiced frame of its vowel this near has no value
_WIDTH_SHARE, _WIDTH_SECONDS = 0.05, (0.008, 0.02)  # the Gaussian weight's deviation: of the vowel, and its limits
_PITCH_SPREAD = 0.02  # of log pitch; a formant's is the tracker's own
_AGREEMENT = 0.05  # a frame this far from the line, in log Hz, has half its weight
_SLOPE_RIDGE = 0.2  # keeps the line level when all its frames lie to one side
_USUAL_RANGE = (np.inf, 0.25, 0.2, 0.12)  # a frame this far from the speaker's usual F1, F2 or F3 has half a vote
# A pole's error varies with the predictor's band, so a mean over bands is surer.
_BAND_SCALES = (0.8, 0.9, 1.0, 1.1, 1.2)
_POLE_SHARE = 0.6  # as in the tracker
_LEAST_TRUST = 0.25  # in the mean over bands, for a bandwidth to be given


class Points(NamedTuple):
    """NaN where nothing could be measured."""

    f0: NDArray  # (vowels, points) in Hz
    formants: NDArray  # (vowels, points, 3)
    bandwidths: NDArray  # (vowels, points, 3)
    voiced_share: NDArray  # (vowels,)


def measure(samples: NDArray, runs: tuple[Frames, Frames], spans: NDArray, usual_hz: NDArray) -> Points:
    """Measure the vowels at `spans` (vowels, 2), in seconds from the start of conditioned `samples`.

    `runs` are the forward and backward frames of those samples, both in order of time. `usual_hz` (vowels, points, 3)
    is where the speaker's other tokens of each vowel lie, or NaN. It settles disputes between frames, and no more.
    """
    durations = np.diff(spans)
    times = spans[:, :1] + durations * np.array(PERCENTS) / 100
    first, last = frame_ranges(spans, len(runs[0])).T
    near = np.rint(_frame_at(times)).astype(int)[..., None] + np.arange(-_REACH_FRAMES, _REACH_FRAMES + 1)
    inside = (near >= first[:, None, None]) & (near <= last[:, None, None])
    widths = (_WIDTH_SHARE * durations).clip(*_WIDTH_SECONDS)
    offsets = (centre_seconds(near) - times[..., None]) / widths[..., None]

    # From here on, arrays are (vowels, points, pitch and formants, frames of both runs).
    offsets, inside = np.tile(offsets, 2)[:, :, None], np.tile(inside, 2)[:, :, None]
    nearby = [_log_tracks(run)[near.clip(0, len(run) - 1)] for run in runs]
    logs, spreads = np.split(np.concatenate(nearby, axis=2).swapaxes(2, 3), 2, axis=2)
    known = inside & np.isfinite(logs)
    weights = np.where(known, np.exp(-0.5 * offsets**2) / spreads**2, 0.0)
    logs, spreads = np.where(known, logs, 0.0), np.where(known, spreads, 0.0)

    usual = np.log(np.pad(usual_hz, ((0, 0), (0, 0), (1, 0)), constant_values=np.nan))[..., None]
    oddness = np.nan_to_num((logs[:, :, :4] - usual) / np.array(_USUAL_RANGE)[:, None])
    votes = weights.copy()
    votes[:, :, :4] /= 1 + oddness**4
    with np.errstate(invalid="ignore"):  # 0 / 0 where no frame is voiced
        hz = np.exp(_robust_line(offsets, logs, weights, _weighted_median(logs, votes)))
        spreads_hz = hz * (weights * spreads).sum(axis=-1) / weights.sum(axis=-1)

    refined, bandwidths = np.full((2, *times.shape, 3), np.nan)
    found = np.isfinite(hz[..., 0])
    refined[found], bandwidths[found] = _refined(samples, times[found], hz[found], spreads_hz[found])
    voiced = np.concatenate([[0], np.cumsum(runs[0]["voiced"] | runs[1]["voiced"])])
    return Points(hz[..., 0], np.sort(refined), bandwidths, (voiced[last + 1] - voiced[first]) / (last + 1 - first))


def frame_ranges(spans: NDArray, frames: int) -> NDArray:
    """(spans, 2): the first and last frame centred in each span, or the nearest one if it is too short to hold any."""
    middle = np.rint(_frame_at(spans.mean(axis=1)))
    first, last = np.ceil(_frame_at(spans[:, 0])), np.floor(_frame_at(spans[:, 1]))
    return np.column_stack([np.minimum(first, middle), np.maximum(last, middle)]).clip(0, frames - 1).astype(int)


def _frame_at(seconds: NDArray) -> NDArray:
    return (seconds - centre_seconds(0)) * FRAMES_PER_SECOND


def _log_tracks(frames: Frames) -> NDArray:
    """(frames, 10): the logs of pitch and F1-F4, then the error to expect in each of those."""
    hz = np.column_stack([frames["f0"], frames["formants"]]).astype(float)
    return np.column_stack([np.log(hz), np.full(len(hz), _PITCH_SPREAD), frames["spreads"] / hz[:, 1:]])


def _weighted_median(values: NDArray, weights: NDArray) -> NDArray:
    """Along the last axis, which is kept."""
    order = np.argsort(values, axis=-1)
    running = np.take_along_axis(weights, order, axis=-1).cumsum(axis=-1)
    middle = np.sum(running < running[..., -1:] / 2, axis=-1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=-1), axis=-1)


def _robust_line(offsets: NDArray, values: NDArray, weights: NDArray, start: NDArray) -> NDArray:
    """The value at offset 0 of a line along the last axis, by reweighted least squares from a level one at `start`."""
    intercept, slope = start, np.zeros_like(start)
    for _ in range(2):
        shares = weights / (1 + ((values - intercept - slope * offsets) / _AGREEMENT) ** 2)
        shares /= shares.sum(axis=-1, keepdims=True)
        centre, mean = (np.sum(shares * x, axis=-1, keepdims=True) for x in (offsets, values))
        variance = np.sum(shares * (offsets - centre) ** 2, axis=-1, keepdims=True)
        slope = np.sum(shares * (offsets - centre) * values, axis=-1, keepdims=True) / (variance + _SLOPE_RIDGE)
        intercept = mean - slope * centre.clip(-1, 1)  # a line is not followed far past its frames
    return intercept[..., 0]


def _refined(samples: NDArray, times: NDArray, hz: NDArray, spreads_hz: NDArray) -> tuple[NDArray, NDArray]:
    """F1-F3 and their bandwidths, each (times, 3), from estimates (times, 5) of pitch and F1-F4."""
    at = np.rint(times * RATE).astype(int)[:, None] + np.arange(-1, WINDOW_SAMPLES) - WINDOW_SAMPLES // 2
    windows = samples.take(at, mode="clip").astype(float)
    power = np.abs(np.fft.rfft((windows[:, 1:] - PRE_EMPHASIS * windows[:, :-1]) * WINDOW, FFT_SIZE)) ** 2 + 1e-30
    sums = np.zeros((3, len(times), 3))
    _sum_over_poles(power, hz, spreads_hz, np.zeros(1, poles.STATE), sums)
    trust, shift, bandwidth = sums / len(_BAND_SCALES)
    return hz[:, 1:4] + _POLE_SHARE * shift, bandwidth / np.where(trust > _LEAST_TRUST, trust, np.nan)


@kernel
def _sum_over_poles(power: NDArray, hz: NDArray, spreads_hz: NDArray, states: NDArray, sums: NDArray) -> None:
    """Add to `sums` (3, times, 3) each band's trust in its pole, and that times the pole's distance and bandwidth."""
    state = states[0]
    for i in range(len(power)):
        scale = np.sqrt(hz[i, 3] * hz[i, 4]) / np.exp(formants.MAN_LOG_HZ)
        for n in range(4):
            state.sought_hz[n] = hz[i, n + 1]
        for band_scale in _BAND_SCALES:
            poles.fit(power[i], scale * band_scale, state)
            poles.find_nearest(state)
            for n in range(3):
                pole, bandwidth = state.hz[n], state.bandwidths_hz[n]
                trust = formants.pole_trust(pole - hz[i, n + 1], bandwidth, spreads_hz[i, n + 1], hz[i, 0])
                if trust > 0:
                    sums[0, i, n] += trust
                    sums[1, i, n] += trust * (pole - hz[i, n + 1])
                    sums[2, i, n] += trust * bandwidth
