"""A person's practice as CSV: a row for each try, or for each target in each week."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tractd.exports.tables import text_cells
from tractd.practice import progress
from tractd.practice.targets import label_of
from tractd.profiles.practice_records import TryRecord

MEASURES = ("heard", "gauge", "seconds", "f0", "f1", "f2", "f3", "centroid", "peak")


def tries_csv(person: str | None, tries: Sequence[TryRecord]) -> str:
    rows = []
    for session in progress.sessions(tries):
        for one in session:
            times = _local(session[0].time), _local(one.time)
            measures = (getattr(one.measures, name) for name in MEASURES)
            rows.append((person, *times, one.target, label_of(one.target), one.verdict, *measures))
    return _table(("person", "session", "time", "target", "label", "verdict", *MEASURES), rows)


def progress_csv(person: str | None, tries: Sequence[TryRecord]) -> str:
    rows = [
        (person, week.monday, week.target, week.label, *week.counts, week.counts.percent)
        for week in progress.weeks(tries)
    ]
    return _table(("person", "week", "target", "label", "tries", "matches", "unsure", "percent"), rows)


def _local(time: float) -> str:
    return datetime.fromtimestamp(time).isoformat(" ", "seconds")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """With a byte order mark, without which Excel misreads the labels' quotes and accents."""
    lines = [text_cells(*(None if cell is None else str(cell) for cell in row)) for row in (header, *rows)]
    return "\ufeff" + "".join(line.decode() + "\n" for line in lines)
