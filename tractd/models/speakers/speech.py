"""The statistics of a turn and of a voice, in both bands. Those of the narrow band are computed when first needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tractd.models.contracts import Arrays
from tractd.models.speakers.bands import Band, band_of, features
from tractd.models.speakers.hearing import STEP, Steps
from tractd.models.speakers.statistics import Background, Statistics, pooled, stacked
from tractd.models.speakers.supervectors import Supervectors, SupervectorSpace, joined

PREFIXES = {Band.WIDE: "", Band.NARROW: "narrow_"}  # of the names of stored arrays


class Spaces(dict[Band, SupervectorSpace]):
    """Each band's space, made when first needed. Most installations only ever need the narrow band's background."""

    def __init__(self, backgrounds: Mapping[Band, Background], make: Callable[[Band], SupervectorSpace]) -> None:
        self.backgrounds, self._make = backgrounds, make

    def __missing__(self, band: Band) -> SupervectorSpace:
        return self.setdefault(band, self._make(band))


@dataclass(frozen=True, eq=False)
class TurnStatistics:
    spaces: Spaces
    parts: tuple[Steps, ...]
    wide: Statistics  # as accumulated, so that more can be added
    as_turn: dict[Band, Supervectors] = field(default_factory=dict)  # kept by `as_turns`
    _compensated: dict[Band, Statistics] = field(default_factory=dict)

    @cached_property
    def frames(self) -> float:
        return float(self.wide.counts.sum())

    @cached_property
    def band(self) -> Band:
        return band_of(np.ones_like(self.wide.counts) @ self.wide.sums / (self.frames + 1e-6))

    def statistics(self, band: Band) -> Statistics:
        """Compensated for the channel."""
        if band not in self._compensated:
            background, heard = self.spaces.backgrounds[band], self.wide
            if band is Band.NARROW:
                heard = background.accumulate(*features(np.concatenate(self.parts, dtype=STEP), band))
            self._compensated[band] = background.compensate_channel(heard)
        return self._compensated[band]


@dataclass(frozen=True, eq=False)
class Voice:
    """Compensated statistics of any number of turns. Band-limited turns add nothing to the wide band's."""

    spaces: Spaces
    band: Band  # the widest in which it was heard
    statistics: Callable[[Band], Statistics]
    as_turn: dict[Band, Supervectors] = field(default_factory=dict)  # kept by `as_turns`
    _models: dict[Band, Supervectors] = field(default_factory=dict)

    @classmethod
    def of_turn(cls, turn: TurnStatistics) -> Voice:
        def without_wide(band: Band) -> Statistics:
            return turn.statistics(band) if band is Band.NARROW else turn.wide.scaled(0)

        return cls(turn.spaces, turn.band, turn.statistics if turn.band is Band.WIDE else without_wide, turn.as_turn)

    def model(self, band: Band) -> Supervectors:
        if band not in self._models:
            self._models[band] = self.spaces[band].of_people(stacked([self.statistics(band)]))
        return self._models[band]

    def arrays(self) -> Arrays:
        return {PREFIXES[band] + name: part for band in Band for name, part in self.statistics(band)._asdict().items()}


type Speech = TurnStatistics | Voice


def as_turns(speech: Sequence[Speech], band: Band) -> Supervectors:
    """Their supervectors as turns. Each is computed once, however many galleries it is scored against."""
    if new := [one for one in speech if band not in one.as_turn]:
        turns = new[0].spaces[band].of_turns(stacked(one.statistics(band) for one in new))
        for row, one in enumerate(new):
            one.as_turn[band] = turns.rows(slice(row, row + 1))
        if len(new) == len(speech):
            return turns
    return joined([one.as_turn[band] for one in speech])


def merged(voices: Sequence[Voice], enough_narrow_frames: float = np.inf) -> Voice:
    """One voice of bounded size. Once its narrow band has enough frames, wide-band voices add no more to that."""
    narrow = voices[0].statistics(Band.NARROW)
    for voice in voices[1:]:
        if voice.band is Band.NARROW or narrow.counts.sum() < enough_narrow_frames:
            narrow = pooled([narrow, voice.statistics(Band.NARROW)])
    bands = {Band.WIDE: pooled(voice.statistics(Band.WIDE) for voice in voices), Band.NARROW: narrow}
    return Voice(voices[0].spaces, Band.WIDE if bands[Band.WIDE].counts.any() else Band.NARROW, bands.__getitem__)


def stored_statistics(arrays: Arrays, band: Band) -> Statistics:
    """One band of what `Voice.arrays` gave."""
    return Statistics(*(arrays[PREFIXES[band] + name] for name in Statistics._fields))
