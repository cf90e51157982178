"""Open-set speaker identification on a stream of frames: a guess every 100 ms, and a decision for each turn."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Arrays, Guess, Person, Turn
from tractd.models.mixture import Floats
from tractd.models.speakers.confidence import DEFAULT_THRESHOLD, posteriors
from tractd.models.speakers.hearing import STEP, STEP_FRAMES, FeatureExtractor, Steps, extract
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.system import EnrolledSpeakers, SpeakerSystem
from tractd.models.speakers.turns import LONGEST_STEPS, Moment, Segmenter

FIRST_WEIGHT = 25.0  # weighted frames before a first guess, about 0.35 s
# A little more speech cannot change the answer much, so a turn is scored again only when it has grown by this factor.
GROWTH = 1.4
HOLDING = 0.6  # of the threshold: within a turn a name stays until it falls this far, so that it does not flicker
LEAST_TURN_FRAMES = 15  # of speech; less is a click or a cough
LEARNING_CONFIDENCE = 0.8  # keeps out turns that fit two people; the system has its own guard against strangers
BLOCK_FRAMES = 3000  # longer blocks are taken in parts, so that intermediate arrays stay in the processor's cache
LISTED = 5


class Verdict(NamedTuple):
    """The best candidate, whether or not good enough to be named."""

    best: str | None = None
    confidence: float = 0.0
    scores: tuple[tuple[str, float], ...] = ()


class Identifier:
    """One stream's guesses and turns. It names a person when their probability reaches `threshold`.

    Streams that are given the same `people` share them, and what each learns. Use them from one thread.
    """

    def __init__(
        self,
        system: SpeakerSystem,
        people: EnrolledSpeakers | None = None,
        *,
        adapt: bool = True,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        self.adapt = adapt
        self.threshold = threshold
        self.claimed: str | None = None  # who is said to be talking
        self._system = system
        self._people = system.enrolled() if people is None else people
        self._revision = self._people.revision  # as of the open turn's verdict
        self.samples = RecentSamples()  # filled by a caller that has them, before it pushes their frames
        self._begin_run()

    def _begin_run(self) -> None:
        self._extractor = FeatureExtractor()
        self._segmenter = Segmenter(self._system.change_projection, self._one_person)
        self._last_frame: int | None = None
        self._begin_turn()

    def _begin_turn(self) -> None:
        self._statistics: list[tuple[int, Any]] = [(0, None)]  # of the turn's first so many steps, at each scoring
        self._shown: str | None = None  # the last guess's name
        self._verdict, self._due_weight = Verdict(), FIRST_WEIGHT

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        self._people.update(people)

    def take_learned(self) -> dict[str, Arrays]:
        return self._people.take_learned()

    def push(self, frames: Frames) -> list[Guess | Turn]:
        """A guess for every ten frames, after any turn that ended with them. Lost audio ends a turn."""
        events: list[Guess | Turn] = []
        for run in _runs(frames):
            if self._last_frame not in (None, run["index"][0] - 1):
                events += self._end_run()
            self._last_frame = int(run["index"][-1])
            waiting: list[Moment] = []
            for moment in self._segmenter.push(self._extractor.push(run)):
                if moment.ended is not None:
                    events += self._guesses(waiting) + self._finish(moment)
                    waiting = []
                waiting.append(moment)
            events += self._guesses(waiting)
        return events

    def flush(self) -> list[Guess | Turn]:
        """End the open turn, and be ready for a new stream."""
        events = self._end_run()
        self.samples.clear()
        return events

    def _end_run(self) -> list[Guess | Turn]:
        events: list[Guess | Turn] = []
        if (frame := self._last_frame) is not None:
            for moment in self._segmenter.push(self._extractor.flush()):
                events += self._finish(moment._replace(frame=frame))
            events += self._finish(self._segmenter.flush(frame))
        self._begin_run()
        return events

    def identify(self, blocks: Iterable[Frames]) -> Guess:
        """One answer for a whole recording. Speech longer than a turn is scored in parts, which are averaged."""
        total, weight, frame, speech = np.zeros((1, len(self._people.names))), 0.0, 0, False
        for part in _spoken_parts(blocks):
            frame = int(part["index"][-1]) + STEP_FRAMES - 1
            if part["speech"].sum() >= LEAST_TURN_FRAMES:
                speech, more = True, float(part["weights"].sum())
                if self._people.names:
                    total += more * self._people.score([self._system.accumulate(part)])
                    weight += more
        verdict = self._judge(total / weight)[0] if weight else Verdict()
        return Guess(frame, speech, self._name(verdict), verdict.confidence, list(verdict.scores))

    def _guesses(self, moments: list[Moment]) -> list[Guess]:
        """Guesses for moments of one turn, or of the silence before it. Scoring them together is faster."""
        if self._revision != self._people.revision:  # the verdict may name someone who has been forgotten
            self._revision, self._verdict, self._due_weight = self._people.revision, Verdict(), FIRST_WEIGHT
        due = {}
        for moment in moments:
            if moment.weight >= self._due_weight and self._people.names:
                self._due_weight = GROWTH * moment.weight
                due[moment.frame] = self._statistics_of(moment.turn)
        scored = self._judge(self._people.score([*due.values()])) if due else []
        verdicts = dict(zip(due, scored, strict=True))

        guesses = []
        for moment in moments:
            verdict = self._verdict = verdicts.get(moment.frame, self._verdict)
            held = verdict.best == self._shown and verdict.confidence >= HOLDING * self.threshold
            self._shown = verdict.best if held else self._name(verdict)
            guesses.append(
                Guess(moment.frame, len(moment.turn) > 0, self._shown, verdict.confidence, [*verdict.scores])
            )
        return guesses

    def _finish(self, moment: Moment) -> list[Turn]:
        """The turn that ended at this moment, if one did."""
        if (steps := moment.ended) is None:
            return []
        turns = []
        spoken = np.flatnonzero(steps["speech"])
        if len(spoken) >= LEAST_TURN_FRAMES:
            verdict = self._conclude(steps[: spoken[-1] // STEP_FRAMES + 1]) if self._people.names else Verdict()
            start, end = (int(steps["index"][0] + offset) for offset in (spoken[0], spoken[-1] + 1))
            name = self._name(verdict)
            teaches = name if verdict.confidence >= LEARNING_CONFIDENCE else None
            if self.claimed is not None:
                plausible = self.claimed not in self._people.names or dict(verdict.scores).get(self.claimed, -1) >= 0
                teaches = self.claimed if plausible else None
            turns.append(Turn(moment.frame, start, end, name, verdict.confidence, None, teaches))
        self._begin_turn()
        return turns

    def _conclude(self, turn: Steps) -> Verdict:
        """Score a whole turn, and learn from it if there is no doubt."""
        statistics = self._statistics_of(turn)
        [verdict] = self._judge(self._people.score([statistics]))
        name = self._name(verdict)
        if self.adapt and name is not None and verdict.confidence >= LEARNING_CONFIDENCE:
            self._people.learn(name, statistics)
        return verdict

    def _one_person(self, before: Steps, after: Steps) -> bool:
        if not self._people.names:
            return False
        first, second = self._judge(self._people.score([self._statistics_of(before), self._system.accumulate(after)]))
        return self._name(first) == self._name(second) is not None

    def _statistics_of(self, turn: Steps) -> Any:
        """The turn's statistics, continued from the longest part of it that has been accumulated."""
        length, statistics = next(known for known in reversed(self._statistics) if known[0] <= len(turn))
        if length < len(turn):
            statistics = self._system.accumulate(turn[length:], statistics)
            self._statistics.append((len(turn), statistics))
        return statistics

    def _judge(self, scores: Floats) -> list[Verdict]:
        """A verdict for each row of (verdicts, people) log likelihood ratios."""
        names, chances = self._people.names, posteriors(scores)
        return [
            Verdict(names[best[0]], float(own_chances[best[0]]), tuple((names[one], float(own[one])) for one in best))
            for own, own_chances, best in zip(scores, chances, np.argsort(-scores)[:, :LISTED].tolist(), strict=True)
        ]

    def _name(self, verdict: Verdict) -> str | None:
        return verdict.best if verdict.confidence >= self.threshold else None


def _runs(frames: Frames) -> Iterator[Frames]:
    """The frames in parts that have no gaps and are not too long."""
    index = frames["index"]
    gaps = np.flatnonzero(index[1:] - index[:-1] != 1) + 1
    for start, stop in pairwise(sorted({*range(0, len(frames), BLOCK_FRAMES), *gaps.tolist(), len(frames)})):
        yield frames[start:stop]


def _spoken_parts(blocks: Iterable[Frames]) -> Iterator[Steps]:
    """A recording's steps with speech, no more at a time than a turn can have."""
    waiting = np.empty(0, STEP)
    for steps in extract(blocks):
        waiting = np.concatenate([waiting, steps[steps["speech"].any(axis=1)]], dtype=STEP)
        while len(waiting) >= LONGEST_STEPS:
            yield waiting[:LONGEST_STEPS]
            waiting = waiting[LONGEST_STEPS:]
    if len(waiting):
        yield waiting
