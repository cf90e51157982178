"""Movement of the vocal tract from the phone network's probabilities and the J-GMR's estimate.

It is equation (2) with more components: one for each gesture beside the person's own regression on formants, and the
network's probabilities as responsibilities. A mean of shapes never quite touches, so likely closures are completed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.jit import inner
from tractd.dsp.phones import INDEX, PHONES, TWO_PARTS
from tractd.models.articulation import gestures, tract
from tractd.models.articulation.features import ramp
from tractd.models.articulation.gestures import BY_FORMANTS, GAPS, NARROWING, NASALS, TARGETS, WEIGHTS, WIDTHS_CM

# These were set on held-out speakers, against paths through their aligned phones that were smoothed with hindsight.
INERTIA = 1.3  # the weight of staying put, against the gestures' weights
ANTICIPATION = 0.5  # the share of the pull that comes from the phone ahead: a mouth moves before it is heard to
FORMANT_SHARE = 0.4  # of a vowel in running speech; the rest is the table's
# A vowel that lasts this many frames passes wholly to the formants, which show a near miss as what it is.
HELD_FRAMES = (15.0, 40.0)
# For each gap, the probabilities at which completing its constriction begins and is whole. The tip has the most
# consonants, so it is asked for more.
CONTACT = np.array([[0.28, 0.66], [0.38, 0.87], [0.38, 0.83]])
CONTACT_AHEAD = 0.3  # what the forecast of a constriction counts for
# The share of the way to that strength that each completion moves in a frame. The tongue's body is the slowest.
CONTACT_GAIN = np.array([0.6, 0.6, 0.45])
FASTEST_CM = 0.55  # that a gap changes in one frame
CLEAR_CM = np.array([0.2, 0.45, 0.3])  # each gap stays this wide unless a consonant narrows it
NASAL_FROM, NASAL_BY = 0.1, 0.6
VELUM_GAIN = 0.6
TARGET_VARIANCE = 0.15  # of a real articulator about a target of weight 1
PRIOR_WEIGHT = 0.05
VARIANCE_GAIN = 0.5

_PARAMS, _PHONES, _LEAST_SHARE = len(tract.PARAMS), len(PHONES), 1e-3
_VOWEL_FADE = 0.7  # so that one odd frame does not end a held vowel
_PARTS = np.array([[INDEX[phone], INDEX[parts.first], INDEX[parts.second]] for phone, parts in TWO_PARTS.items()])
_CONSONANT = WEIGHTS.any(axis=1) & ~BY_FORMANTS

STATE = np.dtype(
    [
        ("vowel_frames", float),  # how long the present vowel has lasted
        ("path", float, _PARAMS),  # the shape, before constrictions are completed
        ("strength", float, len(NARROWING)),  # of each gap's completion, from 0 to 1
        ("width_cm", float, len(NARROWING)),  # at which that aims
        ("gap_cm", float, len(NARROWING)),  # as last published
        ("now", float, _PHONES),  # the rest is scratch: each gesture's probability,
        ("ahead", float, _PHONES),
        ("weight", float, _PARAMS),  # and sums over the components
        ("pull", float, _PARAMS),
        ("spread", float, _PARAMS),
    ],
    align=True,
)


@inner
def split_phones(frame: Any, state: Any) -> None:
    """Fill `state.now` and `state.ahead`, with each phone of two parts shared between their gestures."""
    now, ahead = state.now, state.ahead
    for m in range(_PHONES):
        now[m], ahead[m] = frame.phones[m], frame.phones_ahead[m]
    for n in range(len(_PARTS)):
        whole = _PARTS[n, 0]
        _share_out(_PARTS[n], frame.second_part * frame.phones[whole], frame.phones[whole], now)
        later = frame.second_part * min(frame.phones[whole], frame.phones_ahead[whole])
        _share_out(_PARTS[n], later, frame.phones_ahead[whole], ahead)


@inner
def _share_out(parts: NDArray, second: float, whole: float, shares: NDArray) -> None:
    shares[parts[0]] -= whole
    shares[parts[1]] += whole - second
    shares[parts[2]] += second


@inner
def move(vowel: Any, trust: float, state: Any, output: Any) -> None:
    """Advance `output` by a frame of speech. `vowel` is the J-GMR's posterior, to be trusted from 0 to 1."""
    consonant = 0.0
    for m in range(_PHONES):
        consonant += state.now[m] if _CONSONANT[m] else 0.0
    trust *= 1 - consonant
    state.vowel_frames = state.vowel_frames + 1 if trust > 0.5 else _VOWEL_FADE * state.vowel_frames + 1e-30
    held = ramp(state.vowel_frames, HELD_FRAMES)
    _pull(vowel, trust * (FORMANT_SHARE + (1 - FORMANT_SHARE) * held), state, output)
    for p in range(_PARAMS):
        output.mean[p] = state.path[p]
    for gap in range(len(NARROWING)):
        _complete(gap, state, output.mean)
    for p in range(_PARAMS):
        output.mean[p] = min(max(output.mean[p], -tract.PARAM_LIMIT), tract.PARAM_LIMIT)
    _move_velum(state, output)


@inner
def pause(state: Any, output: Any) -> None:
    """Take in a frame without speech, in which something else has moved `output`."""
    state.vowel_frames = _VOWEL_FADE * state.vowel_frames + 1e-30
    for p in range(_PARAMS):
        state.path[p] = output.mean[p]
    for gap in range(len(NARROWING)):
        state.strength[gap], state.gap_cm[gap] = 0.0, tract.gap_cm(output.mean, gap)


@inner
def _pull(vowel: Any, formant_share: float, state: Any, output: Any) -> None:
    """One step of the path that trades nearness to the components' targets against movement."""
    shape, weight, pull, spread = state.path, state.weight, state.pull, state.spread
    for p in range(_PARAMS):
        weight[p] = pull[p] = spread[p] = 0.0
    by_formants = 0.0
    for m in range(_PHONES):
        share = state.now[m] + ANTICIPATION * (state.ahead[m] - state.now[m])
        if not _CONSONANT[m]:
            by_formants += share * formant_share
            share *= 1 - formant_share
        if share > _LEAST_SHARE:
            for p in range(_PARAMS):
                miss = TARGETS[m, p] - shape[p]
                weight[p] += share * WEIGHTS[m, p]
                pull[p] += share * WEIGHTS[m, p] * miss
                spread[p] += share * (WEIGHTS[m, p] * miss * miss + TARGET_VARIANCE)
    for p in range(_PARAMS):
        miss, formant_weight = vowel.mean[p] - shape[p], by_formants * gestures.VOWEL_WEIGHT
        weight[p] += formant_weight
        pull[p] += formant_weight * miss
        spread[p] += formant_weight * (miss * miss + vowel.variance[p])
        shape[p] += pull[p] / (weight[p] + INERTIA)
        # The law of total variance, beside a weak prior of all speech for a parameter that nothing pulls.
        scatter = spread[p] - pull[p] ** 2 / (weight[p] + 1e-9) + PRIOR_WEIGHT * tract.SPEECH_VARIANCE[p]
        variance = min(scatter / (weight[p] + PRIOR_WEIGHT), tract.SPEECH_VARIANCE[p])
        output.variance[p] += VARIANCE_GAIN * (variance - output.variance[p])


@inner
def _complete(gap: int, state: Any, shape: NDArray) -> None:
    """Bring a gap to the width that its consonants ask for, as far as one is likely, and otherwise keep it clear."""
    probability, width_cm = 1e-9, 0.0
    for m in range(_PHONES):
        if GAPS[m] == gap:
            share = max(state.now[m], CONTACT_AHEAD * state.ahead[m])
            probability += share
            width_cm += share * WIDTHS_CM[m]
    strength = ramp(probability, (CONTACT[gap, 0], CONTACT[gap, 1])) + 1e-30
    state.strength[gap] += CONTACT_GAIN[gap] * (strength - state.strength[gap])
    state.width_cm[gap] += min(2 * probability, 1.0) * (width_cm / probability - state.width_cm[gap])
    free_cm = tract.gap_cm(shape, gap)
    clear_cm = max(free_cm, CLEAR_CM[gap])
    wanted_cm, last_cm = clear_cm + state.strength[gap] * (state.width_cm[gap] - clear_cm), state.gap_cm[gap]
    state.gap_cm[gap] = min(max(wanted_cm, last_cm - FASTEST_CM), last_cm + FASTEST_CM)
    step_cm = free_cm - state.gap_cm[gap]
    for p in range(_PARAMS):
        shape[p] += step_cm * NARROWING[gap, p]


@inner
def _move_velum(state: Any, output: Any) -> None:
    nasal = 0.0
    for m in NASALS:
        nasal += max(state.now[m], CONTACT_AHEAD * state.ahead[m])
    closed, span = tract.VELUM_CLOSED, tract.VELUM_OPEN - tract.VELUM_CLOSED
    opening = ramp(nasal, (NASAL_FROM, NASAL_BY))
    output.mean[_PARAMS] += VELUM_GAIN * (closed + span * opening - output.mean[_PARAMS])
    shown, nasal = (output.mean[_PARAMS] - closed) / span, min(nasal, 1.0)
    variance = span**2 * (nasal * (1 - shown) ** 2 + (1 - nasal) * shown**2) + TARGET_VARIANCE
    output.variance[_PARAMS] += VARIANCE_GAIN * (variance - output.variance[_PARAMS])
