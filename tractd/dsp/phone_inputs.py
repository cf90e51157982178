"""What the phone network sees of a frame: its spectrum, that of its last 8 ms, and two slow summaries of the past.

All are measured from the recent peak level, so the gain makes no difference. The summaries stand beside the spectrum
and are not subtracted from it, which would make a held sound fade.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import elementary, timbre
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BANDS

_POOL = 4  # timbre filters to one band of a summary
_SUMMARY = timbre.FILTERS // _POOL
INPUTS = BANDS + 2 * _SUMMARY

_DEPTH_NATS = 15.0  # whatever lies 65 dB below the peak is all the same
_PEAK_FALL_NATS = 0.01  # a frame: 4 dB a second, so a talker's level is remembered across a pause
_FLOOR_RISE_NATS = 0.007  # a frame: a sound 30 dB above the floor joins it after ten seconds
_FLOOR_FALL = 0.2  # the share of the way to a lower level that the floor moves
_VOICE_FRAMES = 150.0  # the average spectrum forgets a voice and its microphone in this many loud frames
_LOUD_NATS = 7.0  # a frame's weight in that average falls to nothing this far below the peak

STATE = np.dtype(
    [
        ("peak", np.float32),
        ("voice_frames", np.float32),  # 0 only before the first frame
        ("voice", np.float32, _SUMMARY),
        ("floor", np.float32, _SUMMARY),
    ],
    align=True,
)


@inner
def observe(logs: NDArray, state: Any, inputs: NDArray) -> None:
    """Fill `inputs` (INPUTS,) from the next frame's log energies (BANDS,): the timbre filters, then the edge's."""
    level, first = elementary.highest(logs, timbre.FILTERS), state.voice_frames == 0
    state.peak = peak = level if first else max(level, state.peak - _PEAK_FALL_NATS)
    deepest = peak - _DEPTH_NATS
    for k in range(BANDS):
        inputs[k] = _scaled(max(logs[k], deepest) - peak)

    weight = max(1 - (peak - level) / _LOUD_NATS, 0.0)
    state.voice_frames = min(state.voice_frames + weight, _VOICE_FRAMES)
    for k in range(_SUMMARY):
        band = deepest
        for n in range(_POOL):
            band = max(band, logs[_POOL * k + n])
        floor = band if first else max(state.floor[k], deepest)
        state.floor[k] = floor + min(_FLOOR_FALL * (band - floor), _FLOOR_RISE_NATS)
        state.voice[k] += weight / state.voice_frames * (band - peak - state.voice[k])
        inputs[BANDS + k] = _scaled(state.voice[k])
        inputs[BANDS + _SUMMARY + k] = _scaled(state.floor[k] - peak)


@inner
def _scaled(nats: float) -> float:
    """A level below the peak, brought to about ±2."""
    return (nats + _DEPTH_NATS / 2) * (1 / 3.5)
