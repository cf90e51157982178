"""Which frames are speech: the phone network's evidence, gathered over time, together with voicing.

A voiced frame is speech unless the evidence says that it is a bark, a cry or a motor. A sound with no voice, such as
a held /s/, must make its own case.
"""

import math
from typing import Any

import numpy as np

from tractd.dsp.jit import inner
from tractd.dsp.phones import NOISE, SILENCE
from tractd.dsp.voice_activity import SILENT_DB

# The evidence is a leaky sum of the log odds of speech against other sound. Silence adds nothing to it.
_LEAST_PROBABILITY = 0.03  # added to both, so that no one frame decides
_VOICING_PROBABILITY = 0.03  # and to speech in a voiced frame, for a drone that the network takes for silence
_BOUNDS = (-30.0, 15.0)  # a few frames overturn it, however long a sound has lasted
_RESTING, _LEAK = -2.0, 0.03
_UNVOICED_EVIDENCE, _UNVOICED_PROBABILITY = 8.0, 0.9  # for speech to begin without a voice
_GOING_ON_PROBABILITY = 0.5
_HANGOVER_FRAMES = 4

STATE = np.dtype([("evidence", float), ("hangover_frames", np.int64)], align=True)


@inner
def decide(frame: Any, state: Any) -> None:
    """Set the next frame's `speech`, from its `phones`, `voiced` and `level_db`."""
    spoken = 0.0
    for phone in range(SILENCE):
        spoken += frame.phones[phone]
    odds = (spoken + _LEAST_PROBABILITY + _VOICING_PROBABILITY * frame.voiced) / (
        frame.phones[NOISE] + _LEAST_PROBABILITY
    )
    evidence = state.evidence + math.log(odds) + _LEAK * (_RESTING - state.evidence)
    state.evidence = evidence = min(max(evidence, _BOUNDS[0]), _BOUNDS[1])

    if frame.voiced:
        heard = evidence > 0
    elif state.hangover_frames > 0:
        heard = evidence > 0 and spoken > _GOING_ON_PROBABILITY
    else:
        heard = evidence > _UNVOICED_EVIDENCE and spoken > _UNVOICED_PROBABILITY
    state.hangover_frames = _HANGOVER_FRAMES if heard else max(state.hangover_frames - 1, 0)
    frame.speech = state.hangover_frames > 0 and frame.level_db > SILENT_DB
