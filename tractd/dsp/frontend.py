"""The front end: computes a frame of features for every 10 ms of conditioned samples."""

import math

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import formant_network, formants, pitch, spectrum, voice_activity
from tractd.dsp.frames import FRAME, HOP_SAMPLES, WINDOW_SAMPLES, Frames
from tractd.dsp.jit import kernel
from tractd.dsp.pitch import DECIMATION
from tractd.dsp.spectrum import BINS, FFT_SIZE, PRE_EMPHASIS, WINDOW

BATCH_FRAMES = 64  # a batch's windows and spectra stay in the processor's cache
_PAST_SAMPLES = (pitch.SPAN - 1) * DECIMATION + pitch.TAPS - WINDOW_SAMPLES  # pitch reads from before the window
_LOW_HOP = HOP_SAMPLES // DECIMATION

_STATE = np.dtype(
    [
        ("index", np.int64),
        ("power", float, BINS),
        ("logs", float, spectrum.FILTERS),
        ("pitch", pitch.STATE),
        ("activity", voice_activity.STATE),
        ("formants", formants.STATE),
    ],
    align=True,
)


class FrontEnd:
    """Emits each frame as soon as its 400 samples are in. How the input is cut makes no difference."""

    _pending: NDArray  # the past, then the next frame's samples so far
    _covered: int  # how many of the latter an earlier frame has seen

    def __init__(self, first_frame: int = 0, *, formant_weights: NDArray | None = None) -> None:
        self._weights = formant_network.load() if formant_weights is None else formant_weights
        self.cues = np.zeros(
            (BATCH_FRAMES, formant_network.CUES), np.float32
        )  # what the network saw last, for its training
        self._windows = np.zeros((BATCH_FRAMES, FFT_SIZE))
        self._spectra = np.zeros((BATCH_FRAMES, BINS), complex)
        self._low = np.zeros(pitch.SPAN + BATCH_FRAMES * _LOW_HOP, np.float32)
        self._restart(first_frame)
        self._fill(self._pending, np.zeros(0, FRAME))  # load the machine code now, not at the first frame

    def push(self, samples: NDArray) -> Frames:
        """The frames that these samples (samples,), from a `Conditioner`, complete."""
        signal = np.concatenate((self._pending, samples))
        count = max(0, (len(signal) - _PAST_SAMPLES - WINDOW_SAMPLES) // HOP_SAMPLES + 1)
        frames = np.zeros(count, FRAME)
        for start in range(0, count, BATCH_FRAMES):
            self._fill(signal[start * HOP_SAMPLES :], frames[start : start + BATCH_FRAMES])
        self._pending = signal[count * HOP_SAMPLES :]
        self._covered = WINDOW_SAMPLES - HOP_SAMPLES if count else self._covered
        return frames

    def flush(self) -> Frames:
        """A last, padded frame if any samples are in none yet. The next push starts a new stream at frame 0."""
        waiting = len(self._pending) - _PAST_SAMPLES
        missing = WINDOW_SAMPLES - waiting if waiting > self._covered else 0
        frames = self.push(self._pending[-1] * PRE_EMPHASIS ** np.arange(1, missing + 1))  # zeros, once emphasised
        self._restart(0)
        return frames

    def _restart(self, first_frame: int) -> None:
        self._pending = np.zeros(_PAST_SAMPLES)
        self._covered = 0
        self._state = np.zeros(1, _STATE)
        self._state["index"] = first_frame
        self._state["activity"] = voice_activity.START

    def _fill(self, signal: NDArray, frames: Frames) -> None:
        windows = self._windows[: len(frames)]
        _cut(signal, windows, self._low)
        np.fft.rfft(windows, out=self._spectra[: len(frames)])
        _analyse(signal, self._spectra, self._low, self._weights, self.cues, self._state, frames)


def frames_of(samples: NDArray) -> Frames:
    """Every frame of a whole conditioned recording (samples,)."""
    front_end = FrontEnd()
    return np.concatenate((front_end.push(samples), front_end.flush()), dtype=FRAME)


@kernel
def _cut(signal: NDArray, windows: NDArray, low: NDArray) -> None:
    """Fill `windows` (frames, 512) for the FFT, and `low` with the decimated band in which pitch is sought."""
    for i in range(len(windows)):
        samples = signal[_PAST_SAMPLES - 1 + i * HOP_SAMPLES :]
        for n in range(WINDOW_SAMPLES):
            windows[i, n] = WINDOW[n] * (samples[n + 1] - PRE_EMPHASIS * samples[n])
    for i in range(pitch.SPAN + (len(windows) - 1) * _LOW_HOP if len(windows) else 0):
        samples = signal[i * DECIMATION :]
        total = 0.0
        for n in range(pitch.TAPS):
            total += pitch.LOW_PASS[n] * samples[n]
        low[i] = total


@kernel
def _analyse(
    signal: NDArray, spectra: NDArray, low: NDArray, weights: NDArray, cues: NDArray, states: NDArray, frames: Frames
) -> None:
    state = states[0]
    power = state.power
    for i in range(len(frames)):
        frame = frames[i]
        frame["index"] = state["index"]
        state["index"] += 1

        samples, energy = signal[_PAST_SAMPLES + i * HOP_SAMPLES :], 0.0
        for n in range(WINDOW_SAMPLES):
            energy += samples[n] * samples[n]
        frame.level_db = 10 * math.log10(max(energy / WINDOW_SAMPLES, 1e-12))

        for b in range(BINS):
            value = spectra[i, b]
            power[b] = (value.real * value.real + value.imag * value.imag) / FFT_SIZE
        spectrum.cepstra(power, state.logs, frame)

        f0, periodicity = pitch.estimate(low[i * _LOW_HOP :], state.pitch)
        frame.speech, frame.voiced = voice_activity.decide(spectra[i], power, f0, periodicity, state.activity)
        if frame.voiced:
            frame.f0 = f0
            formant_network.observe(
                state.logs[spectrum.MEL_FILTERS :], f0, state.formants.run, state.formants.network, cues[i]
            )
            formant_network.predict(cues[i], weights, state.formants.network)
            formants.track(power, state.formants.network.layers[-1], state.formants, frame)
        else:
            frame.f0, state.formants.run = np.nan, 0
            for n in range(4):
                frame.formants[n] = frame.spreads[n] = frame.bandwidths[n] = frame.amplitudes[n] = np.nan
