"""Streaming conversion of any whole sample rate to 16 kHz, by a polyphase windowed sinc."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import simd
from tractd.dsp.frames import RATE
from tractd.dsp.jit import inner, kernel

# A frame ends 5 ms before the 10 ms block that completes it, so looking this far ahead delays no frame.
LOOKAHEAD_SECONDS = 0.004
KAISER_BETA = 7.5  # 77 dB of rejection, reached 300 Hz past the cut-off
CUTOFF_MARGIN_HZ = 100  # below the lower Nyquist frequency: flat to 7.6 kHz, and nothing aliases below 7.8 kHz
MAX_PHASES = 1024  # every usual rate needs fewer and is exact; the rest round time to this fraction of a sample
_LANES = 16  # the filters are padded with zeros to whole vectors, and so is the signal


class Resampler:
    """Output sample n stands at n / 16000 s of the input, however long the stream."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate = rate
        self._reach = math.ceil(LOOKAHEAD_SECONDS * rate)
        self._weights = _sinc_table(rate, self._reach)
        self._padding = np.zeros((channels, _LANES), np.float32)
        self._pending = np.zeros((channels, 0), np.float32)  # input that later output still needs
        self._position = 0  # of the next output's first tap in `_pending`, in 1/16000 of an input sample

    def push(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """(channels, samples) at the input's rate to (channels, samples) at 16 kHz."""
        # The stream is extended with its end values, not zeros, so that a DC offset makes no click.
        past = self._pending if self._pending.size else samples[:, :1].repeat(self._reach - 1, axis=1)
        signal = np.concatenate((past, samples, self._padding), axis=1)
        starts = signal.shape[1] - _LANES - 2 * self._reach + 1
        count = max(0, -((self._position - starts * RATE) // self._rate))
        out = np.empty((len(signal), count), np.float32)
        _interpolate(signal, self._weights, self._position, self._rate, out)
        used, self._position = divmod(self._position + count * self._rate, RATE)
        self._pending = signal[:, used:-_LANES]
        return out

    def flush(self) -> NDArray[np.float32]:
        """The output that was waiting for later input."""
        out = self.push(self._pending[:, -1:].repeat(self._reach, axis=1))
        self._pending, self._position = self._pending[:, :0], 0
        return out


@lru_cache(maxsize=4)
def _sinc_table(rate: int, reach: int) -> NDArray[np.float32]:
    """(phases, 2 reach and padding): the filter for each fractional position of an output between two inputs."""
    phases = min(RATE // math.gcd(rate, RATE), MAX_PHASES)
    offsets = np.arange(1 - reach, reach + 1) - np.arange(phases)[:, None] / phases
    cutoff = (min(rate, RATE) / 2 - CUTOFF_MARGIN_HZ) / rate
    weights = np.sinc(2 * cutoff * offsets) * np.i0(KAISER_BETA * np.sqrt(1 - (offsets / reach) ** 2))
    table = simd.aligned_zeros(phases * (2 * reach + -2 * reach % _LANES), np.float32).reshape(phases, -1)
    table[:, : 2 * reach] = weights / weights.sum(axis=1, keepdims=True)
    return table


@kernel
def _interpolate(signal: NDArray, weights: NDArray, position: int, rate: int, out: NDArray) -> None:
    """Outputs a period apart have the same filter. Reading it is half the cost, so four share it where they can."""
    count, period = out.shape[1], RATE // math.gcd(rate, RATE)
    step = period * rate // RATE  # a period, in the input
    for first in range(0, count, 4 * period):
        for n in range(first, min(first + period, count)):
            start, fraction = divmod(position + n * rate, RATE)
            taps = weights[fraction * len(weights) // RATE]
            for channel in range(len(out)):
                row = out[channel]
                if n + 3 * period < count:
                    four = _filter_four(taps, signal[channel], start, step)
                    row[n], row[n + period], row[n + 2 * period], row[n + 3 * period] = four
                else:
                    for later in range((count - 1 - n) // period + 1):
                        row[n + later * period] = _filter_one(taps, signal[channel], start + later * step)


@inner
def _filter_one(taps: NDArray, signal: NDArray, start: int) -> float:
    sums = simd.zeros(_LANES, np.float32)
    for k in range(0, len(taps), _LANES):
        sums += simd.load(taps, k, _LANES) * simd.load(signal, start + k, _LANES)
    return simd.total(sums)


@inner
def _filter_four(taps: NDArray, signal: NDArray, start: int, step: int) -> tuple[float, float, float, float]:
    a = b = c = d = simd.zeros(_LANES, np.float32)
    for k in range(0, len(taps), _LANES):
        part = simd.load(taps, k, _LANES)
        a = a + part * simd.load(signal, start + k, _LANES)
        b = b + part * simd.load(signal, start + step + k, _LANES)
        c = c + part * simd.load(signal, start + 2 * step + k, _LANES)
        d = d + part * simd.load(signal, start + 3 * step + k, _LANES)
    return simd.total(a), simd.total(b), simd.total(c), simd.total(d)
