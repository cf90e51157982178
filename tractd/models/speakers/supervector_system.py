"""The default speaker system: enrols, scores and adapts people's supervectors."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import Floats
from tractd.models.speakers import learned as adaptation
from tractd.models.speakers.bands import Band, features
from tractd.models.speakers.change_detection import ChangeProjection
from tractd.models.speakers.hearing import Steps
from tractd.models.speakers.scoring import Gallery, gallery_of_people, gallery_of_voices, log_ratios
from tractd.models.speakers.speech import Spaces, TurnStatistics, Voice, merged, stored_statistics
from tractd.models.speakers.statistics import pooled, stacked
from tractd.models.speakers.supervectors import Supervectors
from tractd.models.speakers.system import check_arrays, enrolment_pieces

# One turn learned from a stranger would get them named ever after. So learning takes a log likelihood ratio that the
# most similar of fifty strangers hardly ever reaches in the person's own channel, far above what naming takes.
LEARNING_NATS = 4.8
# The turn must also fit the enrolment alone. Learning never moves that judge, so a model cannot drift from its owner.
ANCHOR_NATS = 0.0
LEAST_LEARNED_FRAMES = 100.0  # weighted: about a second and a half
STRANGER_NARROW_FRAMES = 400.0  # a stranger who has the whole band seldom loses it, so more is not worth its time
BATCH_PEOPLE = 64  # models are made this many at a time, which is fast and takes little memory


@dataclass(frozen=True, eq=False)
class SupervectorSystem:
    fingerprint: str
    change_projection: ChangeProjection
    spaces: Spaces

    def describe(self, frames: Frames) -> Arrays:
        return merged([self.voice(self.accumulate(piece)) for piece in enrolment_pieces(frames)]).arrays()

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        empty = Voice(self.spaces, Band.WIDE, lambda band: self.spaces.backgrounds[band].no_speech()).arrays()
        counts = [name for name in empty if name.endswith("counts")]
        for arrays in given:
            check_arrays(arrays, {name: part.shape for name, part in empty.items()}, counts)
            for band in Band:
                adaptation.check_scatter(stored_statistics(arrays, band).scatter)
        if learned is not None:
            adaptation.check(learned)

    def accumulate(self, steps: Steps, earlier: TurnStatistics | None = None) -> TurnStatistics:
        heard = self.spaces[Band.WIDE].background.accumulate(*features(steps, Band.WIDE))
        if earlier is None:
            return TurnStatistics(self.spaces, (steps,), heard)
        return TurnStatistics(self.spaces, (*earlier.parts, steps), pooled([earlier.wide, heard]))

    def enrolled(self) -> SupervectorSpeakers:
        return SupervectorSpeakers(self.spaces)

    def voice(self, statistics: TurnStatistics) -> Voice:
        return Voice.of_turn(statistics)

    def merge_voices(self, voices: Sequence[Voice]) -> Voice:
        return merged(voices, STRANGER_NARROW_FRAMES)

    def scorer(self, known: Sequence[Voice]) -> Callable[[Sequence[Voice]], Floats]:
        return partial(log_ratios, gallery_of=cache(partial(gallery_of_voices, known)))


class SupervectorSpeakers:
    """The enrolled people, with their supervectors in a table for each band so that one product scores a turn."""

    def __init__(self, spaces: Spaces) -> None:
        self.names: list[str] = []
        self.revision = 0
        self._spaces = spaces
        self._people: dict[str, Person] = {}
        # In the order of `names`, with room to spare. The narrow band's is made when first needed.
        self._tables = {Band.WIDE: self._blank(Band.WIDE, 0)}
        self._galleries: dict[Band, Gallery] = {}  # of the tables as they now are
        self._anchors: dict[str, dict[Band, Gallery]] = {}  # of enrolments alone, made when first needed
        self._unsaved: set[str] = set()

    def copy(self) -> Self:
        other = copy.copy(self)
        other.names, other._people, other._unsaved = self.names.copy(), self._people.copy(), self._unsaved.copy()
        other._tables = {band: Supervectors(*map(np.copy, table)) for band, table in self._tables.items()}
        other._galleries, other._anchors = {}, {}
        return other

    def update(self, people: Mapping[str, Person | None]) -> None:
        for name in [name for name in people if name in self._people]:
            self._remove(name)
        arriving = {name: person for name, person in people.items() if person and person.given}
        for band in self._tables:
            self._reserve(band, len(self.names) + len(arriving))
            self._write(band, len(self.names), list(arriving.values()))
        self.names += arriving
        self._people |= arriving
        self._galleries = {}
        self.revision += bool(people)

    def _remove(self, name: str) -> None:
        """The last row takes the place of the removed one."""
        row, last = self.names.index(name), len(self.names) - 1
        for table in self._tables.values():
            for column in table:
                column[row], column[last] = column[last], 0
        self.names[row] = self.names[last]
        del self.names[last], self._people[name]
        self._anchors.pop(name, None)
        self._unsaved.discard(name)

    def _blank(self, band: Band, rows: int) -> Supervectors:
        space = self._spaces[band]
        nobody = space.of_people(stacked([space.background.no_speech()]))
        return Supervectors(*(np.zeros((rows, *column.shape[1:]), np.float32) for column in nobody))

    def _reserve(self, band: Band, rows: int) -> None:
        if rows > len((old := self._tables[band]).frames):
            self._tables[band] = self._blank(band, rows + rows // 4)
            for column, values in zip(self._tables[band], old, strict=True):
                column[: len(values)] = values

    def _write(self, band: Band, row: int, people: Sequence[Person]) -> None:
        for start in range(0, len(people), BATCH_PEOPLE):
            models = self._models(band, people[start : start + BATCH_PEOPLE])
            for column, values in zip(self._tables[band], models, strict=True):
                column[row + start :][: len(values)] = values

    def _models(self, band: Band, people: Sequence[Person]) -> Supervectors:
        space, voices = self._spaces[band], []
        for given, learned in people:
            parts = [stored_statistics(arrays, band) for arrays in given]
            if learned and band is Band.WIDE:
                parts.append(adaptation.as_statistics(learned, space.background))
            voices.append(pooled(parts))
        return space.of_people(stacked(voices))

    def gallery(self, band: Band) -> Gallery:
        if band not in self._tables:
            self._tables[band] = self._blank(band, len(self.names))
            self._write(band, 0, [self._people[name] for name in self.names])
        if band not in self._galleries:
            self._galleries[band] = self._gallery_of(band, self._tables[band].rows(slice(len(self.names))))
        return self._galleries[band]

    def _gallery_of(self, band: Band, people: Supervectors) -> Gallery:
        return gallery_of_people(people, self._spaces[band], band)

    def score(self, turns: Sequence[TurnStatistics]) -> Floats:
        return log_ratios(turns, self.gallery)

    def accepts(self, name: str, statistics: TurnStatistics) -> bool:
        row = self.names.index(name)
        band = statistics.band if self._tables[Band.WIDE].frames[row] else Band.NARROW
        if statistics.frames < LEAST_LEARNED_FRAMES:
            return False
        ratio, doubt = self.gallery(band).ratio_and_doubt(statistics, row)
        if ratio - doubt < LEARNING_NATS:
            return False
        anchors = self._anchors.setdefault(name, {})
        if band not in anchors:
            anchors[band] = self._gallery_of(band, self._models(band, [Person(self._people[name].given)]))
        return bool(anchors[band].log_ratios([statistics])[0, 0] - doubt >= ANCHOR_NATS)

    def learn(self, name: str, statistics: TurnStatistics, *, confirmed: bool = False) -> bool:
        """Only the wide band's model adapts, so a band-limited turn may be accepted and yet change nothing."""
        if not (confirmed or self.accepts(name, statistics)):
            return False
        if statistics.band is Band.WIDE:
            background, (given, learned) = self._spaces[Band.WIDE].background, self._people[name]
            learned = adaptation.add_turn(statistics.statistics(Band.WIDE), learned, background)
            self._people[name] = Person(given, learned)
            self._write(Band.WIDE, self.names.index(name), [self._people[name]])
            self._galleries.pop(Band.WIDE, None)
            self._unsaved.add(name)
        return True

    def take_learned(self) -> dict[str, Arrays]:
        names, self._unsaved = sorted(self._unsaved), set()
        return {name: learned for name in names if (learned := self._people[name].learned)}
