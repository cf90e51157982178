"""The default speaker system: enrols, scores and adapts people's supervectors."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import Floats
from tractd.models.speakers import learned as adaptation
from tractd.models.speakers.change_detection import ChangeProjection
from tractd.models.speakers.confidence import Calibration
from tractd.models.speakers.hearing import Steps
from tractd.models.speakers.statistics import Statistics, pooled, stacked
from tractd.models.speakers.supervectors import Supervectors, SupervectorSpace
from tractd.models.speakers.system import check_arrays, enrolment_pieces

CALIBRATION = Calibration(slope=1.72, brevity=3.06, offset=-0.93)

STRANGER_SCORE = -2.0  # the mean score of a stranger recorded elsewhere
ROOM_RELEVANCE = 1.5  # people; the mean score of fewer others than this says little about the room

# Once a model has learned someone's usual surroundings they score higher, so a middling score means less.
FAMILIAR_NATS, HALF_FAMILIAR_FRAMES = 1.5, 500.0

# One turn learned from a stranger would get them named ever after. So learning takes a score that the most similar
# of fifty strangers hardly ever reaches, far above what naming takes.
LEARNING_SCORE = 3.4
# The turn must also fit the enrolment alone. Learning never moves that judge, so a model cannot drift from its owner.
ANCHOR_SCORE = 1.5
LEAST_LEARNED_FRAMES = 100.0  # weighted: about a second and a half
BATCH_PEOPLE = 64  # models are made this many at a time, which is fast and takes little memory


class Voice(NamedTuple):
    statistics: Statistics  # compensated
    model: Supervectors


@dataclass(frozen=True, eq=False)
class SupervectorSystem:
    fingerprint: str
    change_projection: ChangeProjection
    space: SupervectorSpace

    def describe(self, frames: Frames) -> Arrays:
        background = self.space.background
        pieces = map(background.collect, enrolment_pieces(frames))
        return pooled(map(background.compensate_channel, pieces))._asdict()

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        background = self.space.background
        shapes = background.centres.shape[:1], background.centres.shape, background.whitener.shape
        for arrays in given:
            check_arrays(arrays, dict(zip(Statistics._fields, shapes, strict=True)), ["counts"])
            adaptation.check_scatter(arrays["scatter"])
        if learned is not None:
            adaptation.check(learned)

    def accumulate(self, steps: Steps, earlier: Statistics | None = None) -> Statistics:
        heard = self.space.background.collect(steps)
        return heard if earlier is None else pooled([earlier, heard])

    def enrolled(self) -> SupervectorSpeakers:
        return SupervectorSpeakers(self.space)

    def frames(self, statistics: Statistics) -> float:
        return float(statistics.counts.sum())

    def voice(self, statistics: Statistics) -> Voice:
        return self._voice(self.space.background.compensate_channel(statistics))

    def merge_voices(self, voices: Sequence[Voice]) -> Voice:
        return self._voice(pooled(voice.statistics for voice in voices))

    def _voice(self, statistics: Statistics) -> Voice:
        return Voice(statistics, self.space.supervectors(stacked([statistics])))

    def compare(self, turns: Sequence[Voice], known: Sequence[Voice]) -> Floats:
        models = Supervectors(*map(np.concatenate, zip(*(voice.model for voice in known), strict=True)))
        heard = stacked(turn.statistics for turn in turns)
        return CALIBRATION.log_ratios(self.space.score(models, heard), heard.counts.sum(axis=1))


class SupervectorSpeakers:
    """The enrolled people, with their supervectors in one table so that a turn is scored by one product."""

    def __init__(self, space: SupervectorSpace) -> None:
        self.names: list[str] = []
        self.revision = 0
        self._space = space
        self._people: dict[str, Person] = {}
        self._table = _blank(0, len(space.centre))  # in the order of `names`, with room to spare
        self._familiarity: dict[str, float] = {}
        self._anchors: dict[str, Supervectors] = {}  # of enrolments alone, made when first needed
        self._unsaved: set[str] = set()

    def copy(self) -> Self:
        other = copy.copy(self)
        other.names, other._people, other._unsaved = self.names.copy(), self._people.copy(), self._unsaved.copy()
        other._table, other._anchors = Supervectors(*map(np.copy, self._table)), self._anchors.copy()
        other._familiarity = self._familiarity.copy()
        return other

    def update(self, people: Mapping[str, Person | None]) -> None:
        for name in [name for name in people if name in self._people]:
            self._remove(name)
        arriving = [(name, person) for name, person in people.items() if person and person.given]
        self._reserve(len(self.names) + len(arriving))
        for start in range(0, len(arriving), BATCH_PEOPLE):
            batch = dict(arriving[start : start + BATCH_PEOPLE])
            self._write(len(self.names), list(batch.values()))
            self.names += batch
            self._people |= batch
            self._familiarity |= {name: _familiarity(person) for name, person in batch.items()}
        self.revision += bool(people)

    def _remove(self, name: str) -> None:
        """The last row takes the place of the removed one."""
        row, last = self.names.index(name), len(self.names) - 1
        for column in self._table:
            column[row], column[last] = column[last], 0
        self.names[row] = self.names[last]
        del self.names[last], self._people[name], self._familiarity[name]
        self._anchors.pop(name, None)
        self._unsaved.discard(name)

    def _reserve(self, rows: int) -> None:
        if rows > len(self._table.rows):
            old, self._table = self._table, _blank(rows + rows // 4, len(self._space.centre))
            for column, values in zip(self._table, old, strict=True):
                column[: len(values)] = values

    def _write(self, row: int, people: Sequence[Person]) -> None:
        for column, values in zip(self._table, self._model(people), strict=True):
            column[row : row + len(people)] = values

    def _model(self, people: Sequence[Person]) -> Supervectors:
        voices = []
        for given, learned in people:
            parts = [Statistics(**arrays) for arrays in given]
            if learned:
                parts.append(adaptation.as_statistics(learned, self._space.background))
            voices.append(pooled(parts))
        return self._space.supervectors(stacked(voices))

    def score(self, turns: Sequence[Statistics]) -> Floats:
        compensated = self._space.background.compensate_channel(stacked(turns))
        enrolled = Supervectors(*(column[: len(self.names)] for column in self._table))
        scores = _beyond_the_room(self._space.score(enrolled, compensated))
        familiarity = [self._familiarity[name] for name in self.names]
        return CALIBRATION.log_ratios(scores, compensated.counts.sum(axis=1)) - familiarity

    def accepts(self, name: str, statistics: Statistics) -> bool:
        space, row, given = self._space, self.names.index(name), self._people[name].given
        if name not in self._anchors:
            self._anchors[name] = self._model([Person(given)])
        columns = zip(self._table, self._anchors[name], strict=True)
        judges = Supervectors(*(np.concatenate([now[[row]], first]) for now, first in columns))
        turn = space.background.compensate_channel(statistics)
        [[score, anchor]] = space.score(judges, stacked([turn]))
        return bool(score >= LEARNING_SCORE and anchor >= ANCHOR_SCORE and turn.counts.sum() >= LEAST_LEARNED_FRAMES)

    def learn(self, name: str, statistics: Statistics, *, confirmed: bool = False) -> bool:
        if not (confirmed or self.accepts(name, statistics)):
            return False
        background, (given, learned) = self._space.background, self._people[name]
        turn = background.compensate_channel(statistics)
        self._people[name] = Person(given, adaptation.add_turn(turn, learned, background))
        self._write(self.names.index(name), [self._people[name]])
        self._familiarity[name] = _familiarity(self._people[name])
        self._unsaved.add(name)
        return True

    def take_learned(self) -> dict[str, Arrays]:
        names, self._unsaved = sorted(self._unsaved), set()
        return {name: learned for name in names if (learned := self._people[name].learned)}


def _beyond_the_room(scores: Floats) -> Floats:
    """(turns, people) scores, less what the others' scores say is owed to a shared room or microphone."""
    others = scores.shape[1] - 1
    excess = scores.sum(axis=1, keepdims=True) - scores - others * STRANGER_SCORE
    return scores - np.maximum(excess, 0) / (others + ROOM_RELEVANCE)


def _familiarity(person: Person) -> float:
    frames = float(person.learned["counts"].sum()) if person.learned else 0.0
    return FAMILIAR_NATS * frames / (frames + HALF_FAMILIAR_FRAMES)


def _blank(people: int, size: int) -> Supervectors:
    return Supervectors(np.empty((people, size), np.float32), *np.empty((2, people), np.float32))
