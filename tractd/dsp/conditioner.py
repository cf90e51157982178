"""Converts any input to clean 16 kHz mono: repair, resampling, a high-pass and the choice of channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import RATE
from tractd.dsp.jit import inner, kernel
from tractd.dsp.resampler import Resampler
from tractd.errors import TractdError

MIN_RATE, MAX_RATE = 8000, 384000
MAX_CHANNELS = 64
MAX_SAMPLE = 32768.0  # some programs write floats on the scale of 16-bit integers; anything larger is damage
# Unsigned bytes centre on 128, which goes with any other DC offset.
INTEGER_SCALES = {np.dtype(np.uint8): 2.0**-7, np.dtype(np.int16): 2.0**-15, np.dtype(np.int32): 2.0**-31}

# A high-pass with its zeros on both mains frequencies, 3 dB down at 88 Hz.
# Each section is (zero Hz, pole Hz, pole bandwidth Hz); the wide poles let a hum's onset die within 0.1 s.
_SECTIONS = ((60, 75, 30), (50, 50, 100), (0, 0, 20))
_RESIDUE = 1e-10  # the filter's tail is cut here, so that digital silence stays digital silence
_TRACE = 1e-20  # added where a decaying value would otherwise become denormal, and slow

_ACTIVITY_RATE = 1 / (0.1 * RATE)  # a channel's power is averaged over a syllable
_STEADY_RATE = 1 / (2.0 * RATE)  # and what lasts this long is discounted as noise
_SWITCH_RATIO = 3.0  # a rival must be 5 dB more active, so that the two sides of a stereo pair never alternate
_FADE_RATE = 1 / (0.002 * RATE)  # switching without a click
_CHANNEL = np.dtype([("power", float), ("steady", float), ("gain", float)])


class Conditioner:
    """Repairs bad values, resamples, removes DC and mains hum, and follows the channel with the voice on it.

    `channel`, counted from 0, fixes the choice. Channels are never summed, because they may be in opposite phase.
    """

    def __init__(self, rate: int, channels: int, channel: int | None = None) -> None:
        if not MIN_RATE <= rate <= MAX_RATE or rate != int(rate):
            raise TractdError(f"a sample rate of {rate} Hz is not supported; use {MIN_RATE} to {MAX_RATE} Hz")
        if not 1 <= channels <= MAX_CHANNELS:
            raise TractdError(f"audio with {channels} channels is not supported; use 1 to {MAX_CHANNELS}")
        if channel is not None and not 0 <= channel < channels:
            raise TractdError(f"the chosen channel is not among this input's {channels}; choose another")
        self._channels = channels
        self._wanted = slice(None) if channel is None else slice(channel, channel + 1)
        self._kept = channels if channel is None else 1
        self._resampler = None if rate == RATE else Resampler(int(rate), self._kept)
        self._restart()
        self.push(np.zeros(0, np.float32))  # load the machine code now, not at the first block

    def push(self, samples: NDArray) -> NDArray[np.float32]:
        """(samples, channels), or flat and interleaved, to (samples,) at 16 kHz.

        Floats have full scale at 1, and the types in `INTEGER_SCALES` at their own limits.
        """
        signal = samples.reshape(-1, self._channels).T[self._wanted].astype(np.float32, order="C")
        _repair(signal, INTEGER_SCALES.get(samples.dtype, 1.0), self._last_good)
        return self._clean(self._resampler.push(signal) if self._resampler else signal)

    def flush(self) -> NDArray[np.float32]:
        """The last few milliseconds. The next push starts a new stream."""
        out = self._clean(self._resampler.flush()) if self._resampler else np.zeros(0, np.float32)
        self._restart()
        return out

    def _restart(self) -> None:
        self._last_good = np.zeros(self._kept, np.float32)
        self._origin = np.full(self._kept, np.nan)  # each channel's first sample
        self._memory = np.zeros((self._kept, 6))  # of the high-pass
        self._activity = np.zeros(self._kept, _CHANNEL)
        self._activity["gain"][0] = 1
        self._chosen = 0

    def _clean(self, signal: NDArray[np.float32]) -> NDArray[np.float32]:
        _high_pass(signal, self._origin, self._memory)
        if self._kept > 1:
            self._chosen = _follow_voice(signal, self._activity, self._chosen)
        return signal[0]


def _pair(hz: float, bandwidth_hz: float) -> tuple[float, float]:
    """The coefficients of 1/z and 1/z² in a polynomial with one conjugate pair of roots."""
    radius = np.exp(-np.pi * bandwidth_hz / RATE)
    return -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2


_BIQUADS = tuple((_pair(zero, 0)[0], *_pair(pole, bandwidth)) for zero, pole, bandwidth in _SECTIONS)
_GAIN = np.prod([(1 - pole + decay) / (2 - zero) for zero, pole, decay in _BIQUADS])  # unity at the top of the band


@kernel
def _repair(signal: NDArray, scale: float, last_good: NDArray) -> None:
    """Scale the samples, and replace NaN, infinite and absurd ones with the one before."""
    for channel in range(len(signal)):
        good = last_good[channel]
        for n in range(signal.shape[1]):
            if abs(scale * signal[channel, n]) <= MAX_SAMPLE:
                good = scale * signal[channel, n]
            signal[channel, n] = good
        last_good[channel] = good


@kernel
def _high_pass(signal: NDArray, origin: NDArray, memory: NDArray) -> None:
    """In place. Measuring from the first sample keeps a DC offset from ringing."""
    for channel in range(len(signal)):
        m = memory[channel]
        first, second, third = (m[0], m[1]), (m[2], m[3]), (m[4], m[5])
        if signal.shape[1] and np.isnan(origin[channel]):
            origin[channel] = signal[channel, 0] - _TRACE
        offset = origin[channel]
        for n in range(signal.shape[1]):
            x, first = _biquad(_GAIN * (signal[channel, n] - offset), first, _BIQUADS[0])
            x, second = _biquad(x, second, _BIQUADS[1])
            x, third = _biquad(x, third, _BIQUADS[2])
            signal[channel, n] = x if abs(x) > _RESIDUE else 0.0
        (m[0], m[1]), (m[2], m[3]), (m[4], m[5]) = first, second, third


@inner
def _biquad(x: float, memory: tuple[float, float], coefficients: tuple[float, ...]) -> tuple[float, Any]:
    """One step in transposed direct form II, with both zeros on the unit circle: the output, and the new memory."""
    zero, pole, decay = coefficients
    y = x + memory[0]
    return y, (zero * x - pole * y + memory[1], x - decay * y)


@kernel
def _follow_voice(signal: NDArray, activity: NDArray, chosen: int) -> int:
    """Put into row 0 the channel whose power stands highest above its own steady noise, and return that channel."""
    for n in range(signal.shape[1]):
        mixed, best, best_score = 0.0, chosen, 0.0
        for k in range(len(signal)):
            channel, x = activity[k], signal[k, n]
            channel.power += _ACTIVITY_RATE * (x * x + _TRACE - channel.power)
            channel.steady = min(channel.power, channel.steady + _STEADY_RATE * (channel.power - channel.steady))
            score = (channel.power - 0.95 * channel.steady) * (_SWITCH_RATIO if k == chosen else 1.0)
            if score > best_score:
                best, best_score = k, score
            channel.gain = min(1.0, max(0.0, channel.gain + (_FADE_RATE if k == chosen else -_FADE_RATE)))
            mixed += channel.gain * x
        signal[0, n], chosen = mixed, best
    return chosen
