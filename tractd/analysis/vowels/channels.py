"""Which channel of a recording is each speaker's microphone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.vowels.alignment import Transcript, spans_of
from tractd.dsp.audiofile import BLOCK_SECONDS, AudioFile

_STEP_SECONDS = 0.05
_LIVE_RATIO = 10.0  # a speaker's vowels stand at least 10 dB above the floor of a channel that hears them
_FLOOR_PERCENTILE = 5


def speakers_channels(path: str, transcripts: Sequence[Transcript]) -> list[int | None]:
    """For each speaker, the channel from 0 on which their vowels are loudest beside the others' vowels.

    That does not depend on the channels' gains or the tiers' order. None where there is nothing to choose.
    """
    talking = [n for n, transcript in enumerate(transcripts) if transcript.tokens]
    chosen: list[int | None] = [None] * len(transcripts)
    with AudioFile(path) as file:
        if file.channels == 1 or len(talking) < 2:
            return chosen
        powers, step_seconds = _powers(file)
    if len(powers):
        steps = (spans_of(transcripts[n].tokens).mean(axis=1) / step_seconds for n in talking)
        levels = np.array([np.median(powers.take(at.astype(int), axis=0, mode="clip"), axis=0) for at in steps])
        live = levels > _LIVE_RATIO * np.percentile(powers, _FLOOR_PERCENTILE, axis=0)
        for row, n in enumerate(talking):
            contrast = levels[row] / np.delete(levels, row, axis=0).max(axis=0)
            chosen[n] = int(np.argmax(contrast * live[row] if live[row].any() else contrast))
    return chosen


def _powers(file: AudioFile) -> tuple[NDArray, float]:
    """Each channel's variance (steps, channels), and the length of a step in seconds."""
    step = round(_STEP_SECONDS * file.rate)
    parts, waiting = [np.zeros((0, file.channels), np.float32)], np.zeros((0, file.channels), np.float32)
    for block in file.blocks(BLOCK_SECONDS):
        waiting = np.concatenate([waiting, block])
        whole, waiting = np.split(waiting, [len(waiting) // step * step])
        parts.append(np.nan_to_num(whole.T.reshape(file.channels, -1, step).var(axis=2)).T + 1e-12)
    return np.concatenate(parts), step / file.rate
