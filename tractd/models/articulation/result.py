"""What the mapper gives for a block of frames, and the layout of its columns."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.phones import VISEMES
from tractd.models.articulation.tract import MEASURES
from tractd.models.mixture import Floats

if TYPE_CHECKING:
    from tractd.models.articulation.reference import Reference

STATES = ("tracked", "held", "rest")
TRACKED, HELD, RESTING = range(len(STATES))
MOUTH_OPEN, SCALE, PARAMS, INDEX, STATE = 0, 1, 2, -2, -1  # columns of the table; the groups begin with params


class Group(NamedTuple):
    """Named columns that messages and exports give together."""

    field: str  # in `messages.Articulation`, `Analysis` and npz
    names: Sequence[str]
    names_key: str  # under which npz lists the names
    heading: str = "{}"  # of a name's column in CSV
    present: bool = True  # if not, the table has no such columns
    added: int = 0  # this many of the last names are newer than the group, so CSV puts them at its end


class Layout:
    """The table's columns for a reference: mouth_open, scale, each group, index and state.

    The messages, `Analysis` and every export are filled from `groups`.
    """

    def __init__(self, reference: Reference) -> None:
        added = len(reference.outputs) - len(reference.channels)
        self.groups = (
            Group("params", reference.outputs, "param_names", added=added),
            Group("std", reference.outputs, "param_names", "{}_std", added=added),
            Group("measures", MEASURES, "measure_names", present=reference.projection is None, added=2),
            Group("visemes", VISEMES, "viseme_names", "viseme_{}"),
        )
        self.spans: dict[str, slice] = {}  # of the groups that are present
        end = PARAMS
        for group in self.groups:
            if group.present:
                start, end = end, end + len(group.names)
                self.spans[group.field] = slice(start, end)
        self.width = end + 2


class Articulation(NamedTuple):
    """Every number is finite, and lies in one table so that a block can be encoded in one step."""

    table: Floats  # (frames, layout.width)
    layout: Layout
    speaker: list[str | None]

    def group(self, field: str) -> Floats:
        """(frames, names) for one of the layout's groups."""
        return self.table[:, self.layout.spans[field]]

    def speaker_runs(self) -> Iterator[tuple[str | None, slice]]:
        """Each stretch of rows that has one speaker."""
        end = 0
        for speaker, run in groupby(self.speaker):
            start, end = end, end + len(list(run))
            yield speaker, slice(start, end)

    @property
    def mouth_open(self) -> Floats:
        """(frames,) from 0 to 1."""
        return self.table[:, MOUTH_OPEN]

    @property
    def scale(self) -> Floats:
        """(frames,) this voice's formants over the reference's."""
        return self.table[:, SCALE]

    @property
    def params(self) -> Floats:
        """(frames, channels)."""
        return self.group("params")

    @property
    def std(self) -> Floats:
        """(frames, channels)."""
        return self.group("std")

    @property
    def measures(self) -> Floats | None:
        """(frames, 7) in mm, in the order of MEASURES; None for a reference with no geometry."""
        return self.group("measures") if "measures" in self.layout.spans else None

    @property
    def visemes(self) -> Floats:
        """(frames, 15) in the order of VISEMES, and summing to 1."""
        return self.group("visemes")

    @property
    def index(self) -> NDArray[np.int64]:  # type: ignore[override]
        """(frames,)."""
        return self.table[:, INDEX].astype(np.int64)

    @property
    def state(self) -> NDArray[np.intp]:
        """(frames,) into STATES."""
        return self.table[:, STATE].astype(np.intp)
