import csv
from datetime import date, datetime

from tractd.exports.practice_tables import progress_csv, tries_csv
from tractd.practice import progress
from tractd.profiles.practice_records import Measures, TryRecord


def record(when, target="R", verdict="match"):
    return TryRecord(datetime.fromisoformat(when).timestamp(), target, verdict, Measures(2, f3=1800.0))


TRIES = [
    record("2026-03-01 23:50"),  # a Sunday
    record("2026-03-02 00:10", verdict="near"),
    record("2026-03-02 00:11", verdict="unsure"),
    record("2026-03-08 10:00"),
    record("2026-03-08 10:01", "own:=1+1, “mine”", "unsure"),
]


def rows(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines()))


def test_weeks_begin_on_monday_and_unsure_tries_count_neither_way():
    found = [(week.monday, *week.counts, week.counts.percent) for week in progress.weeks(TRIES)]
    assert found == [
        (date(2026, 2, 23), 1, 1, 0, 100),
        (date(2026, 3, 2), 3, 1, 1, 50),
        (date(2026, 3, 2), 1, 0, 1, None),
    ]


def test_a_long_pause_ends_a_session():
    assert progress.sessions(TRIES) == [TRIES[:3], TRIES[3:]]
    assert progress.open_session(TRIES, TRIES[-1].time + 60) == TRIES[3:]
    assert progress.open_session(TRIES, TRIES[-1].time + 3600) == progress.sessions([]) == []


def test_the_tables_hold_every_try_and_no_formula():
    tries, weeks = rows(tries_csv("@Ada", TRIES)), rows(progress_csv("@Ada", TRIES))
    assert [(row["session"], row["time"], row["verdict"], row["f3"], row["peak"]) for row in tries[1:2]] == [
        ("2026-03-01 23:50:00", "2026-03-02 00:10:00", "near", "1800.0", "")
    ]
    assert [row["percent"] for row in weeks] == ["100", "50", ""]
    for last in (tries[4], weeks[2]):
        assert (last["person"], last["label"]) == ("'@Ada", "'=1+1, “mine”")
