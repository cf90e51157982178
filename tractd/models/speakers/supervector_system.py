"""The default speaker system: enrols, scores and adapts people's supervectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class SupervectorSystem:
    fingerprint: str
    change_projection: ChangeProjection
    space: SupervectorSpace

    def describe(self, frames: Frames) -> Arrays:
        background = self.space.background
        return pooled(
            background.compensate_channel(background.collect(piece)) for piece in enrolment_pieces(frames)
        )._asdict()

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

    def enrolled(self) -> "SupervectorSpeakers":
        return SupervectorSpeakers(self.space)


class SupervectorSpeakers:
    def __init__(self, space: SupervectorSpace) -> None:
        self.names: list[str] = []
        self._space = space
        self._people: dict[str, Person] = {}
        self._supervectors = _blank(0, len(space.centre))  # in the order of `names`
        self._familiarity = np.empty(0)  # likewise
        self._anchors: dict[str, Supervectors] = {}  # of enrolments alone, made when first needed
        self._unsaved: set[str] = set()

    def update(self, people: Mapping[str, Person | None]) -> None:
        staying = [row for row, name in enumerate(self.names) if name not in people]
        arriving = {name: person for name, person in people.items() if person and person.given}
        supervectors = _blank(len(staying) + len(arriving), len(self._space.centre))
        for new, old in zip(supervectors, self._supervectors, strict=True):
            new[: len(staying)] = old[staying]
        newcomers = list(arriving.values())
        for start in range(0, len(newcomers), BATCH_PEOPLE):
            self._model(supervectors, len(staying) + start, newcomers[start : start + BATCH_PEOPLE])

        self._people = {self.names[row]: self._people[self.names[row]] for row in staying} | arriving
        self.names, self._supervectors = list(self._people), supervectors
        self._familiarity = np.array([_familiarity(person) for person in self._people.values()])
        self._anchors = {name: anchor for name, anchor in self._anchors.items() if name not in people}
        self._unsaved -= people.keys()

    def _model(self, supervectors: Supervectors, row: int, people: Sequence[Person]) -> Supervectors:
        """Write these people's models into `supervectors`, from that row on."""
        voices = []
        for given, learned in people:
            parts = [Statistics(**arrays) for arrays in given]
            voices.append(
                pooled([*parts, adaptation.as_statistics(learned, self._space.background)] if learned else parts)
            )
        for column, values in zip(supervectors, self._space.supervectors(stacked(voices)), strict=True):
            column[row : row + len(people)] = values
        return supervectors

    def score(self, turns: Sequence[Statistics]) -> Floats:
        compensated = self._space.background.compensate_channel(stacked(turns))
        scores = _beyond_the_room(self._space.score(self._supervectors, compensated))
        return CALIBRATION.log_ratios(scores, compensated.counts.sum(axis=1)) - self._familiarity

    def learn(self, name: str, statistics: Statistics) -> None:
        space, row, (given, learned) = self._space, self.names.index(name), self._people[name]
        if name not in self._anchors:
            self._anchors[name] = self._model(_blank(1, len(space.centre)), 0, [Person(given)])
        judges = Supervectors(
            *(
                np.concatenate([now[[row]], first])
                for now, first in zip(self._supervectors, self._anchors[name], strict=True)
            )
        )
        turn = space.background.compensate_channel(statistics)
        [[score, anchor]] = space.score(judges, stacked([turn]))
        if score >= LEARNING_SCORE and anchor >= ANCHOR_SCORE and turn.counts.sum() >= LEAST_LEARNED_FRAMES:
            self._people[name] = Person(given, adaptation.add_turn(turn, learned, space.background))
            self._model(self._supervectors, row, [self._people[name]])
            self._familiarity[row] = _familiarity(self._people[name])
            self._unsaved.add(name)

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
