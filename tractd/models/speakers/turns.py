"""Cutting a stream of steps into turns: at pauses, at changes of voice, and before they grow too long."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tractd.models.speakers.change_detection import Change, ChangeProjection, find_changes
from tractd.models.speakers.hearing import STEP, STEP_FRAMES, Steps

PAUSE_FRAMES = 70  # longer than most breaths within a sentence
LEAST_TURN_FRAMES = 15  # of speech; less is a click or a cough
LONGEST_STEPS = 100
# A turn that reaches that length is cut at its quietest step in this range. The rest begins the next turn,
# which therefore has its name from the start.
LATE_CUTS = slice(60, 80)
OVERRULED_STEPS = 3  # the same false alarm comes back, at about the same place
LOOK_AHEAD_STEPS = 40  # in a file, changes are sought for this many steps at once, in case the turn lasts


class Moment(NamedTuple):
    """How things stand after one step."""

    frame: int  # the step's last
    ended: Steps | None  # a turn that this step brought to an end
    turn: Steps  # the open turn so far, which may end in a short pause; empty if there is none
    weight: float  # of the open turn, in frames


class Segmenter:
    """`is_change(before, after, nats)` decides on each change of voice that the projections suggest."""

    def __init__(self, change_projection: ChangeProjection, is_change: Callable[[Steps, Steps, float], bool]) -> None:
        self._projection, self._is_change = change_projection, is_change
        self.least_nats = 0.0  # the log odds from which a change is put to `is_change`
        self._overruled = 0  # no change is believed up to this step of the open turn
        self._steps = np.empty(0, STEP)  # the open turn, if there is one
        self._projections = change_projection.project(self._steps)
        self._silent_frames = 0

    def push(self, block: Steps) -> Iterator[Moment]:
        """A moment for each step. Use them all before the next call."""
        speech = block["speech"]
        if not len(self._steps) and not speech.any():
            yield from (Moment(index + STEP_FRAMES - 1, None, self._steps, 0.0) for index in block["index"].tolist())
            return
        steps = np.concatenate([self._steps, block], dtype=STEP)
        projections = np.concatenate([self._projections, self._projection.project(block)])
        weights = [0.0, *np.cumsum(projections[:, 0], dtype=np.float64).tolist()]
        silent_ends = np.where(speech.any(axis=1), speech[:, ::-1].argmax(axis=1), STEP_FRAMES)
        start, changes = 0, list[Change]()

        for now, (index, silent) in enumerate(
            zip(block["index"].tolist(), silent_ends.tolist(), strict=True), len(self._steps)
        ):
            self._silent_frames = silent + (self._silent_frames if silent == STEP_FRAMES else 0)
            ended, cut = None, 0
            if start == now and silent == STEP_FRAMES:
                start = now + 1
            elif self._silent_frames >= PAUSE_FRAMES:
                cut = now + 1 - start
            else:
                changes = changes or find_changes(
                    projections[start : now + LOOK_AHEAD_STEPS], now - start, self.least_nats
                )
                cut = self._believed(changes.pop(0), steps[start : now + 1])
                if not cut and now + 1 - start >= LONGEST_STEPS:
                    cut = LATE_CUTS.start + int(projections[start:][LATE_CUTS, 0].argmin())
            if cut:
                ended, start, changes = steps[start : start + cut], start + cut, []
                self._overruled = 0
            turn = steps[start : now + 1]
            yield Moment(index + STEP_FRAMES - 1, ended, turn, weights[now + 1] - weights[start])
        self._steps, self._projections = steps[start:].copy(), projections[start:].copy()

    def _believed(self, change: Change, turn: Steps) -> int:
        """The step at which to cut the turn, or 0."""
        if change.step <= self._overruled:
            return 0
        if self._is_change(turn[: change.step], turn[change.step :], change.nats):
            return change.step
        self._overruled = change.step + OVERRULED_STEPS
        return 0

    def flush(self, frame: int) -> Moment:
        """The end of the stream at that frame."""
        return Moment(frame, self._steps, self._steps[:0], 0.0)
