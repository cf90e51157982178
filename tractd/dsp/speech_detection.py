"""Which frames are speech: the phone network's evidence, gathered over time, together with voicing.

A voiced frame is speech unless the evidence says that it is a bark, a cry or a motor. A sound with no voice, such as
a held /s/, must make its own case.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tractd.dsp.jit import inner
from tractd.dsp.phones import INDEX, NOISE, SILENCE
from tractd.dsp.voice_activity import SILENT_DB

# The evidence is a leaky sum of the log odds of speech against other sound. Silence adds nothing to it.
_LEAST_PROBABILITY = 0.03  # added to both, so that no one frame decides
_VOICING_PROBABILITY = 0.03  # and to speech in a voiced frame, for a drone that the network takes for silence
# A held /f/ or /θ/ is very like steady noise. It counts for more if it stands above the background, and else for less.
_FLAT_BONUS, _FLAT_PENALTY, _ABOVE_DB, _BACKGROUND_GAIN = 1.0, -0.7, 4.0, 0.03
_BOUNDS = (-40.0, 15.0)  # a few frames overturn it, however long a sound has lasted
_BACKGROUND_BOUND = -4.0  # steady noise takes it no lower, or the first word after a pause would be cut
_RESTING, _LEAK = -2.0, 0.03
_UNVOICED_EVIDENCE, _UNVOICED_PROBABILITY = 8.0, 0.9  # for speech to begin without a voice
_GOING_ON_PROBABILITY = 0.5
_HANGOVER_FRAMES = 4
# A baby whimpers between its cries. So the recent share of voiced sound that was not speech counts against the next.
_SUSPICION_GAIN, _SUSPICION_FADE, _SUSPICION_ODDS = 0.05, 0.002, 3.0


class _ClearFrame(NamedTuple):
    """Limits within which a frame has a level pitch and clear formants, and what it then scores."""

    pitch_hz: tuple[float, float]
    pitch_step: float  # as a share, from the last frame
    spreads: tuple[float, float, float]  # as shares of F1 to F3
    score: float


# The network may take a word on the telephone, or a child's held vowel, for a cry. But a cry is seldom clear for long.
_CLEAR_FRAMES = (
    _ClearFrame(pitch_hz=(75.0, 300.0), pitch_step=0.04, spreads=(0.10, 0.07, 0.05), score=4.0),
    _ClearFrame(pitch_hz=(170.0, 500.0), pitch_step=0.02, spreads=(0.11, 0.09, 0.07), score=1.0),
)
_OTHER_SCORE, _VOWEL_SCORE, _MOST_SCORE = -3.0, 15.0, 45.0

_F, _TH = INDEX["F"], INDEX["TH"]

STATE = np.dtype(
    [
        ("evidence", float),
        ("suspicion", float),
        ("background_db", float),
        ("last_f0", float),
        ("vowel_score", float),
        ("hangover_frames", np.int64),
    ],
    align=True,
)


@inner
def decide(frame: Any, state: Any) -> None:
    """Set the next frame's `speech`, from its phones, voice and level."""
    above = frame.level_db - SILENT_DB > state.background_db + _ABOVE_DB
    spoken, other = (
        (_FLAT_BONUS if above else _FLAT_PENALTY) * (frame.phones[_F] + frame.phones[_TH]),
        frame.phones[NOISE],
    )
    for phone in range(SILENCE):
        spoken += frame.phones[phone]
    state.suspicion = (1 - _SUSPICION_FADE) * state.suspicion + 1e-30  # never subnormal, which is slow
    for_speech, against = spoken + _LEAST_PROBABILITY, 0.0
    if frame.voiced:
        state.suspicion += _SUSPICION_GAIN * (other - state.suspicion)
        for_speech, against = for_speech + _VOICING_PROBABILITY, _SUSPICION_ODDS * state.suspicion
    log_odds = math.log(for_speech / (other + _LEAST_PROBABILITY)) - against
    if not (above or frame.voiced) and state.evidence < _BACKGROUND_BOUND:
        log_odds = max(log_odds, 0.0)
    evidence = state.evidence + log_odds + _LEAK * (_RESTING - state.evidence)
    least = 1.0 if _is_vowel(frame, state) else _BOUNDS[0]
    state.evidence = evidence = min(max(evidence, least), _BOUNDS[1])

    if frame.voiced:
        heard = evidence > 0
    elif state.hangover_frames > 0:
        heard = evidence > 0 and spoken > _GOING_ON_PROBABILITY
    else:
        heard = evidence > _UNVOICED_EVIDENCE and spoken > _UNVOICED_PROBABILITY
    state.hangover_frames = _HANGOVER_FRAMES if heard else max(state.hangover_frames - 1, 0)
    frame.speech = state.hangover_frames > 0 and frame.level_db > SILENT_DB
    if not frame.speech:  # it is kept over SILENT_DB, and falls at once
        level_db = frame.level_db - SILENT_DB
        state.background_db = min(
            level_db + _ABOVE_DB, state.background_db + _BACKGROUND_GAIN * (level_db - state.background_db)
        )


@inner
def _is_vowel(frame: Any, state: Any) -> bool:
    """Whether the frames' running score, with this one's, says that a vowel is going on."""
    score, step = _OTHER_SCORE, abs(frame.f0 - state.last_f0) / frame.f0
    for limits in _CLEAR_FRAMES:
        clear = limits.pitch_hz[0] < frame.f0 < limits.pitch_hz[1] and step < limits.pitch_step
        for k, share in enumerate(limits.spreads):
            clear &= frame.spreads[k] < share * frame.formants[k]
        score = max(score, limits.score) if clear else score
    state.last_f0, state.vowel_score = frame.f0, min(max(state.vowel_score + score, 0.0), _MOST_SCORE)
    return frame.voiced and state.vowel_score >= _VOWEL_SCORE
