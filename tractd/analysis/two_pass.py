"""Adapting the articulation models over whole recordings before any frame is mapped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, Frames
from tractd.models.articulation import EnrolledVoices
from tractd.models.contracts import Guess, Turn

UNNAMED = "\0"  # begins the key of each model that is no person's; alone, it is the one that all strangers teach
OWN_MODEL_FRAMES = 5 * FRAMES_PER_SECOND  # a voice heard for less is better served by the model of all strangers
HELD_FRAMES = 12 * FRAMES_PER_SECOND  # the longest turn, and the pause that ends it

Identified = Iterable[tuple[Frames, list[Guess | Turn]]]  # each block, with what the identifier made of it


def turn_frames(blocks: Identified) -> Iterator[tuple[Turn, Frames]]:
    """Each turn of a recording, with its frames."""
    held = np.empty(0, FRAME)
    for frames, events in blocks:
        held = np.concatenate([held[-HELD_FRAMES:], frames], dtype=FRAME)
        for turn in events:
            if isinstance(turn, Turn):
                first, end = held["index"].searchsorted([turn.start, turn.end])
                yield turn, held[first:end]


def adapt_people(voices: EnrolledVoices, blocks: Identified) -> None:
    """Adapt each person's model to the turns that may teach it, and the model of all strangers to theirs."""
    for turn, frames in turn_frames(blocks):
        if turn.teaches is not None or turn.name is None:
            voices.learn_speech(turn.teaches or UNNAMED, frames)


def adapt_strangers(voices: EnrolledVoices, blocks: Identified) -> list[tuple[int, str]]:
    """Add a model for each of one recording's numbered voices. Returns each turn's first frame and its model's key."""
    turns, heard_frames = [], Counter[int | None]()
    for turn, frames in turn_frames(blocks):
        turns.append(turn)
        if turn.voice is not None:
            voices.learn_speech(f"{UNNAMED}{turn.voice}", frames)
            heard_frames[turn.voice] += len(frames)

    def key(turn: Turn) -> str:
        own = f"{UNNAMED}{turn.voice}"
        return turn.name or (own if heard_frames[turn.voice] >= OWN_MODEL_FRAMES and own in voices.voices else UNNAMED)

    return [(turn.start, key(turn)) for turn in turns]


def cut_at_turns(frames: Frames, owners: Sequence[tuple[int, str]]) -> Iterator[tuple[Frames, str]]:
    """A block's pieces, each with the key of the latest turn that has begun, or before any of the first."""
    places = np.searchsorted([start for start, _ in owners[1:]], frames["index"], side="right")
    for first, end in pairwise([*np.unique(places, return_index=True)[1], len(frames)]):
        yield frames[first:end], owners[places[first]][1]
