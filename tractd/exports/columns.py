"""The numeric columns of a table with a row for each frame: their order, headings and values."""

import numpy as np

from tractd.analysis import Results
from tractd.dsp.frames import FRAME
from tractd.models.articulation import STATES, Layout

# The headings of the frame's fields.
ACOUSTIC = {
    "level_db": ["level_db"],
    "f0": ["f0"],
    "formants": ["f1", "f2", "f3", "f4"],
    "bandwidths": ["b1", "b2", "b3", "b4"],
    "amplitudes": ["a1", "a2", "a3", "a4"],
    "mfcc": [f"mfcc{n}" for n in range(FRAME["mfcc"].shape[0])],
    "sibilant_peak": ["sibilant_peak"],
    "sibilant_centroid": ["sibilant_centroid"],
}
# Scripts may count columns, so these keep their places, and any other field or added name comes after them.
FIRST = ("level_db", "f0", "formants", "bandwidths", "amplitudes", "params", "std", "measures", "mouth_open", "mfcc")


class Columns:
    def __init__(self, layout: Layout) -> None:
        groups = {group.field: [group.heading.format(name) for name in group.names] for group in layout.groups}
        fields = ACOUSTIC | groups | {"mouth_open": ["mouth_open"]}
        self._fields = {field: fields[field] for field in FIRST} | fields
        added = {group.field: group.added for group in layout.groups}
        headings, later = [], []
        for field, names in self._fields.items():
            headings += names
            later += [field not in FIRST or n >= len(names) - added.get(field, 0) for n in range(len(names))]
        self._order = np.argsort(later, kind="stable")
        self.headings = [headings[n] for n in self._order]

    def of(self, block: Results, only_tracked: bool = False) -> np.ndarray:
        """(frames, headings), NaN where unknown. `only_tracked` counts a held or resting shape as unknown."""
        shapes, parts = block.articulation, []
        for field, headings in self._fields.items():
            if field in ACOUSTIC:
                parts.append(block.frames[field])
            elif field == "mouth_open":
                parts.append(shapes.mouth_open)
            elif field not in shapes.layout.spans:
                parts.append(np.full((len(block.frames), len(headings)), np.nan))
            elif only_tracked:
                parts.append(np.where(shapes.state[:, None] == STATES.index("tracked"), shapes.group(field), np.nan))
            else:
                parts.append(shapes.group(field))
        return np.column_stack(parts)[:, self._order]
