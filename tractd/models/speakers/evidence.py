"""The statistics and the embedding of a stretch of speech, each part of which is computed once."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers import embeddings
from tractd.models.speakers.hearing import STEP_FRAMES, Steps, pieces
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.system import PIECE_SECONDS, SpeakerSystem

if TYPE_CHECKING:
    from tractd.models.speakers.embedder import Embedder

# Steps of speech that an open turn gathers before the embedder first hears it, and before each later time.
FIRST_PIECE_STEPS, NEXT_PIECE_STEPS = 18, 30
LEAST_PIECE_STEPS = 6  # less, beside other pieces, adds more noise than evidence


class Evidence(NamedTuple):
    statistics: Any  # from the speaker system
    embedding: Floats  # zeros if the embedder has heard none of it


class _Piece(NamedTuple):
    first: int  # the frames at which its first and last steps begin
    last: int
    embedding: Floats


class TurnEvidence:
    """What has been computed for one stream's open turn."""

    def __init__(self, system: SpeakerSystem, samples: RecentSamples) -> None:
        self._system, self._samples = system, samples
        self._statistics: list[tuple[int, Any]] = [(0, None)]  # of the turn's first so many steps
        self._pieces: list[_Piece] = []  # in order, without overlap

    def begin_turn(self, frame: int) -> None:
        """Forget what lies before that frame."""
        self._statistics = [(0, None)]
        self._pieces = [piece for piece in self._pieces if piece.first >= frame]

    def is_piece_due(self, turn: Steps) -> bool:
        done = turn["index"].searchsorted(self._pieces[-1].last, side="right") if self._pieces else 0
        return _spoken_steps(turn[done:]) >= (NEXT_PIECE_STEPS if done else FIRST_PIECE_STEPS)

    def so_far(self, turn: Steps) -> Evidence:
        """Of the open turn, without running the embedder."""
        return Evidence(self._statistics_of(turn), _total(self._within(turn)))

    def of_start(self, steps: Steps, embedder: Embedder | None) -> Evidence:
        """Of the turn's first steps, or all of them."""
        return Evidence(self._statistics_of(steps), self._embedding_of(steps, embedder))

    def of_rest(self, steps: Steps, embedder: Embedder | None) -> Evidence:
        """Of the turn's last steps."""
        return Evidence(self._system.accumulate(steps), self._embedding_of(steps, embedder))

    def _statistics_of(self, steps: Steps) -> Any:
        length, statistics = next(known for known in reversed(self._statistics) if known[0] <= len(steps))
        if length < len(steps):
            statistics = self._system.accumulate(steps[length:], statistics)
            self._statistics.append((len(steps), statistics))
        return statistics

    def _embedding_of(self, steps: Steps, embedder: Embedder | None) -> Floats:
        """The pieces within these steps, with new ones for what those leave out. A piece across an edge is dropped."""
        if embedder is None:
            return embeddings.nothing()
        known, index = self._within(steps), steps["index"]
        edges = index.searchsorted([edge for piece in known for edge in (piece.first, piece.last + STEP_FRAMES)])
        for gap in np.split(steps, edges)[::2]:
            if _spoken_steps(gap) >= (LEAST_PIECE_STEPS if known else 1):
                for part in pieces(gap, PIECE_SECONDS):
                    first, last = part["index"][[0, -1]].tolist()
                    apart = [piece for piece in self._pieces if piece.last < first or piece.first > last]
                    new = _Piece(first, last, embedder.embed(part, self._samples))
                    self._pieces = sorted([*apart, new], key=lambda piece: piece.first)
        return _total(self._within(steps))

    def _within(self, steps: Steps) -> list[_Piece]:
        index = steps["index"]
        return [piece for piece in self._pieces if index[0] <= piece.first and piece.last <= index[-1]]


def _total(parts: list[_Piece]) -> Floats:
    return sum((piece.embedding for piece in parts), embeddings.nothing())


def _spoken_steps(steps: Steps) -> int:
    return int(steps["speech"].any(axis=1).sum())
