"""Chooses a mouth for every 10 ms of a recording, by a Viterbi search over the phones' probabilities.

In each step a mouth gets its expected score for the phone being said. Each change of mouth has a cost, and each
mouth is kept for a least time. So a consonant that suits several mouths takes its neighbours', as real lips do.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.audiofile import Sound, mono_blocks
from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES, WINDOW_SAMPLES
from tractd.dsp.frontend import FrontEnd
from tractd.dsp.jit import kernel
from tractd.dsp.phones import BEHIND_FRAMES, INDEX, PHONES, SILENCE, TWO_PARTS
from tractd.errors import TractdError

FILM_RATE = 24
RATES = (1, 1000)
# Speech is detected late at its start, so a phone counts from this many steps before it until so many after.
BEFORE_SPEECH_STEPS, AFTER_SPEECH_STEPS = 25, 10
# The front end first hears the opening backwards, so that it knows the voice and its level from the first word.
PRIMING_FRAMES = 200

_FIRST = [INDEX[TWO_PARTS[phone].first if phone in TWO_PARTS else phone] for phone in PHONES]
_SECOND = [INDEX[TWO_PARTS[phone].second if phone in TWO_PARTS else phone] for phone in PHONES]


def least_steps(frame_rate: float) -> int:
    """How long a mouth must be kept to be seen at this frame rate, and never less than a frame of film."""
    if not RATES[0] <= frame_rate <= RATES[1]:
        raise TractdError(f"a frame rate of {frame_rate:g} is not supported; use {RATES[0]} to {RATES[1]}")
    return math.ceil(FRAMES_PER_SECOND / min(frame_rate, FILM_RATE))


def expected_scores(
    sound: Sound, scores: NDArray, channel: int | None, phone_weights: NDArray | None
) -> NDArray[np.float32]:
    """(steps, mouths) for each whole 10 ms of a recording, given each mouth's score for each phone (PHONES, mouths)."""
    front_end, sample_count, blocks = FrontEnd(phone_weights=phone_weights), 0, []
    by_part = np.hstack([scores[_FIRST], scores[_SECOND]], dtype=np.float32)

    def push(samples: NDArray) -> None:
        frames = front_end.push(samples)
        blocks.append((frames["phones_behind"] @ by_part, frames["second_part"].copy(), frames["speech"].copy()))

    for samples in mono_blocks(sound, channel):
        lead = (PRIMING_FRAMES + 1) * HOP_SAMPLES if not sample_count and len(samples) else 0  # centres frames in steps
        push(np.pad(samples, (lead, 0), "reflect"))
        sample_count += len(samples)
    push(np.zeros(WINDOW_SAMPLES + BEHIND_FRAMES * HOP_SAMPLES))  # for hindsight on the last frames

    if not (steps := sample_count // HOP_SAMPLES):
        return np.zeros((0, scores.shape[1]), np.float32)
    both, second_part, speech = (np.concatenate(field)[PRIMING_FRAMES:] for field in zip(*blocks, strict=True))
    first, second = np.hsplit(both[BEHIND_FRAMES:][:steps], 2)
    expected = first + second_part[:steps, None] * (second - first)
    reach = np.ones(BEFORE_SPEECH_STEPS + 1 + AFTER_SPEECH_STEPS)
    expected[np.convolve(speech, reach)[BEFORE_SPEECH_STEPS:][:steps] == 0] = scores[SILENCE]
    return expected


def best_path(expected: NDArray, change_costs: NDArray, least: int, rest: int) -> NDArray[np.int8]:
    """The best-scoring mouths (steps,), starting from `rest`. `change_costs` is (from, to), and 0 for no change."""
    path = np.full(len(expected), rest, np.int8)
    if len(expected) >= least:
        totals = np.full((least + 1, len(change_costs)), -np.inf)
        totals[0, rest] = 0
        sources = np.empty(expected.shape, np.int8)
        _viterbi(np.ascontiguousarray(expected, np.float32), change_costs, totals, sources)
        _trace_back(sources, int(totals[len(path) % len(totals)].argmax()), least, path)
    return path


@kernel
def _viterbi(expected: NDArray, change_costs: NDArray, totals: NDArray, sources: NDArray) -> None:
    """`totals` is a ring of the best totals after so many steps, by the last mouth, which has had its least time.

    `sources` notes how each came about: from which mouth, a least time earlier, or by going on (-1).
    """
    least, mouths = len(totals) - 1, len(change_costs)
    for end in range(least, len(expected) + 1):
        now, last, earlier = totals[end % len(totals)], totals[(end - 1) % len(totals)], totals[(end + 1) % len(totals)]
        for mouth in range(mouths):
            best, source = last[mouth] + expected[end - 1, mouth] if end > least else -np.inf, -1
            gained = 0.0
            for step in range(end - least, end):
                gained += expected[step, mouth]
            for other in range(mouths):
                total = earlier[other] - change_costs[other, mouth] + gained
                if total > best:
                    best, source = total, other
            now[mouth], sources[end - 1, mouth] = best, source


@kernel
def _trace_back(sources: NDArray, mouth: int, least: int, path: NDArray) -> None:
    end = len(path)
    while end > 0:
        source = sources[end - 1, mouth]
        for _ in range(1 if source < 0 else least):
            end -= 1
            path[end] = mouth
        mouth = mouth if source < 0 else source
