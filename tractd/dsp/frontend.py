"""The front end: computes a frame of features for every 10 ms of conditioned samples."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import (
    formant_network,
    formants,
    phone_inputs,
    phone_network,
    pitch,
    sibilants,
    simd,
    spectrum,
    speech_detection,
    voice_activity,
)
from tractd.dsp.frames import BATCH_FRAMES, FRAME, HOP_SAMPLES, WINDOW_SAMPLES, Frames
from tractd.dsp.jit import inner, kernel
from tractd.dsp.pitch import DECIMATION
from tractd.dsp.spectrum import PRE_EMPHASIS

_PAST_SAMPLES = (pitch.SPAN - 1) * DECIMATION + pitch.TAPS - WINDOW_SAMPLES  # pitch reads from before the window
_LOW_HOP = HOP_SAMPLES // DECIMATION

_STATE = np.dtype(
    [
        ("spectra", spectrum.SPECTRA),  # scratch, and first so that its vectors are aligned
        ("phone_work", phone_network.WORK),
        ("formant_work", formants.WORK),
        ("low", np.float32, pitch.SPAN + BATCH_FRAMES * _LOW_HOP),
        ("high_logs", np.float32, (BATCH_FRAMES, sibilants.FILTERS)),
        ("index", np.int64),  # the rest is carried from frame to frame
        ("pitch", pitch.STATE),
        ("activity", voice_activity.STATE),
        ("formants", formants.STATE),
        ("phone_inputs", phone_inputs.STATE),
        ("phone_network", phone_network.STATE),
        ("speech", speech_detection.STATE),
        ("sibilants", sibilants.STATE),
    ],
    align=True,
)


class FrontEnd:
    """Emits each frame as soon as its 400 samples are in. How the input is cut makes no difference.

    With `phone_network.OFF` as its `phone_weights` it is a third quicker, but leaves the phones and sibilants at 0,
    and takes any voice for speech.
    """

    _pending: NDArray  # the past, then the next frame's samples so far
    _covered: int  # how many of the latter an earlier frame has seen

    def __init__(
        self, first_frame: int = 0, *, formant_weights: NDArray | None = None, phone_weights: NDArray | None = None
    ) -> None:
        self._formant_weights = (
            formant_network.bundled() if formant_weights is None else formant_network.pack(formant_weights)
        )
        self._phone_weights = phone_network.bundled() if phone_weights is None else phone_weights
        self.cues = np.zeros((BATCH_FRAMES, formant_network.CUES), np.float32)  # the last batch's, for training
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
        self._state = simd.aligned_zeros(1, _STATE)
        self._state["index"] = first_frame
        self._state["activity"] = voice_activity.START

    def _fill(self, signal: NDArray, frames: Frames) -> None:
        _analyse(signal, self._formant_weights, self._phone_weights, self._state, self.cues, frames)


def frames_of(samples: NDArray, phone_weights: NDArray | None = None) -> Frames:
    """Every frame of a whole conditioned recording (samples,)."""
    front_end = FrontEnd(phone_weights=phone_weights)
    return np.concatenate((front_end.push(samples), front_end.flush()), dtype=FRAME)


@kernel
def _analyse(
    signal: NDArray, formant_weights: NDArray, phone_weights: NDArray, states: NDArray, cues: NDArray, frames: Frames
) -> None:
    """Fill up to BATCH_FRAMES frames: first each on its own, then all through each network at once."""
    state = states[0]
    spectra, work = state.spectra, state.phone_work
    pitch.decimate(signal, state.low[: pitch.SPAN + (len(frames) - 1) * _LOW_HOP if len(frames) else 0])
    for i in range(len(frames)):
        frame = frames[i]
        frame["index"] = state["index"]
        state["index"] += 1
        frame.level_db = _level_db(signal[_PAST_SAMPLES + i * HOP_SAMPLES :])
        spectrum.analyse(signal[_PAST_SAMPLES - 1 + i * HOP_SAMPLES :], spectra)
        spectrum.cepstra(spectra, frame)
        _detect_voice(i, state, cues[i], frame)
        phone_inputs.observe(spectra.logs[spectrum.MEL_FILTERS :], state.phone_inputs, work.inputs[i])
        sibilants.keep(spectra.logs[spectrum.MEL_FILTERS :], state.high_logs[i])
    formants.track(formant_weights, state.formants, state.formant_work, frames)
    if not len(phone_weights):
        return
    phone_network.classify(phone_weights[0], state.phone_network, work, frames)
    for i in range(len(frames)):
        speech_detection.decide(frames[i], state.speech)
        sibilants.measure(state.high_logs[i], state.sibilants, frames[i])


@inner
def _level_db(samples: NDArray) -> float:
    energy = 0.0
    for n in range(WINDOW_SAMPLES):
        energy += samples[n] * samples[n]
    return 10 * math.log10(max(energy / WINDOW_SAMPLES, 1e-12))


@inner
def _detect_voice(place: int, state: Any, cues: NDArray, frame: Any) -> None:
    """Fill in a frame's voicing and pitch. Its `speech` says, so far, whether it is part of any voice."""
    spectra = state.spectra
    f0, periodicity = pitch.estimate(state.low[place * _LOW_HOP :], state.pitch)
    frame.speech, frame.voiced = voice_activity.decide(spectra.complex, spectra.power, f0, periodicity, state.activity)
    frame.f0 = f0 if frame.voiced else np.nan
    if frame.voiced:
        formants.observe(spectra, f0, place, state.formants, state.formant_work, cues)
    else:
        formants.skip(state.formants, frame)
