"""Counts a person's tries, by session and by week. Importing this does not load the front end."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from tractd.practice.targets import label_of
from tractd.profiles.practice_records import TryRecord

SESSION_GAP_SECONDS = 30 * 60  # a longer pause between two tries begins a new session


class Counts(NamedTuple):
    tries: int
    matches: int
    unsure: int  # these count neither for the learner nor against them

    @property
    def percent(self) -> int | None:
        """Matches, of the tries that had a verdict."""
        return round(100 * self.matches / (self.tries - self.unsure)) if self.tries > self.unsure else None


class Week(NamedTuple):
    """One target in one week."""

    monday: date  # in local time
    target: str
    counts: Counts

    @property
    def label(self) -> str:
        return label_of(self.target)


def count(tries: Iterable[TryRecord]) -> Counts:
    verdicts = [one.verdict for one in tries]
    return Counts(len(verdicts), verdicts.count("match"), verdicts.count("unsure"))


def weeks(tries: Iterable[TryRecord]) -> list[Week]:
    """By week, and then by target."""
    groups = defaultdict(list)
    for one in tries:
        day = date.fromtimestamp(one.time)
        groups[day - timedelta(day.weekday()), one.target].append(one)
    return [Week(*key, count(groups[key])) for key in sorted(groups)]


def describe(week: Week) -> dict[str, str | int]:
    return {"week": week.monday.isoformat(), "target": week.target, "label": week.label, **week.counts._asdict()}


def sessions(tries: Sequence[TryRecord]) -> list[Sequence[TryRecord]]:
    """Tries that are in order of time, cut at the long pauses."""
    starts = [n for n in range(len(tries)) if n == 0 or tries[n].time - tries[n - 1].time > SESSION_GAP_SECONDS]
    return [tries[start:end] for start, end in pairwise([*starts, len(tries)])]


def open_session(tries: Sequence[TryRecord], now: float) -> list[TryRecord]:
    """The tries of the session that a try made now would continue."""
    return list(sessions(tries)[-1]) if tries and now - tries[-1].time <= SESSION_GAP_SECONDS else []
