"""The SQL that carries out each change to the store, within the caller's transaction."""

import secrets
import sqlite3

from tractd.errors import TractdError
from tractd.names import clean_name, enrolled_name, resolve_name, same_name
from tractd.profiles import practice_tables
from tractd.profiles import store_requests as requests
from tractd.profiles.store_requests import Change, Derived, Profile

KEPT_MODELS = 4  # of each stage: the models whose statistics and learning are kept, newest first


def apply(db: sqlite3.Connection, change: Change) -> None:
    match change:
        case requests.Add():
            _add(db, _recipient(db, change), change.profile)
        case requests.Rename(name, new_name):
            person = find_person(db, name)
            db.execute("UPDATE people SET name = ? WHERE id = ?", (_unused(db, new_name, person), person))
            _raise_revision(db, person)
        case requests.Forget(name):
            db.execute("DELETE FROM people WHERE id = ?", (find_person(db, name),))
        case requests.Remove(name, recording):
            _remove(db, name, recording)
        case requests.Reset(name, calibration):
            _reset(db, name, calibration)
        case requests.Learn(by_token):
            for token, derived in by_token.items():
                for [person] in db.execute("SELECT id FROM people WHERE token = ?", (token,)).fetchall():
                    _put(db, "learning", "person", person, derived)
        case requests.SaveStatistics(by_recording):
            for recording, derived in by_recording.items():
                if db.execute("SELECT 1 FROM recordings WHERE id = ?", (recording,)).fetchone():
                    _put(db, "statistics", "recording", recording, derived)
        case requests.AddPractice(token, tries, targets):
            if not (row := db.execute("SELECT id FROM people WHERE token = ?", (token,)).fetchone()):
                raise TractdError("the learner was forgotten or reset meanwhile, so that was not stored")
            practice_tables.add(db, row[0], tries, targets)
        case requests.ErasePractice():
            practice_tables.erase(db, find_person(db, change.name), change)


def find_person(db: sqlite3.Connection, name: str) -> int:
    people = _people(db)
    return people[enrolled_name(name, people)]


def _people(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT CAST(name AS TEXT), id FROM people"))


def _unused(db: sqlite3.Connection, name: str, owner: int | None = None) -> str:
    for other, person in _people(db).items():
        if person != owner and same_name(name, other):
            raise TractdError(f"{other!r} is already enrolled; choose another name, or forget that one first")
    return clean_name(name)


def _recipient(db: sqlite3.Connection, change: requests.Add) -> int:
    name = change.profile.name
    if change.token:
        if not (row := db.execute("SELECT id FROM people WHERE token = ?", (change.token,)).fetchone()):
            raise TractdError(f"{name!r} was forgotten or reset meanwhile, so nothing was stored; begin again")
        return row[0]
    people = _people(db)
    if not change.must_be_new and (found := resolve_name(name, people)) in people:
        return people[found]
    row = _unused(db, name), secrets.token_hex(8)
    [[person]] = db.execute("INSERT INTO people (name, token) VALUES (?, ?) RETURNING id", row)
    return person


def _add(db: sqlite3.Connection, person: int, profile: Profile) -> None:
    for recording in profile.recordings:
        row = person, recording.prompt, recording.flac
        if db.execute("SELECT 1 FROM recordings WHERE person = ? AND prompt IS ? AND flac = ?", row).fetchone():
            continue  # the same sound given twice says nothing new
        insert = "REPLACE INTO recordings (person, prompt, flac, added) VALUES (?, ?, ?, ?) RETURNING id"
        [[added]] = db.execute(insert, (*row, recording.added))
        for derived in recording.statistics:
            _put(db, "statistics", "recording", added, derived)
    for derived in profile.learning:
        _put(db, "learning", "person", person, derived)
    practice_tables.add(db, person, profile.practice.tries, profile.practice.targets)
    [[count, size]] = db.execute("SELECT count(*), total(length(flac)) FROM recordings WHERE person = ?", (person,))
    if count > requests.MOST_RECORDINGS or size > requests.MOST_PROFILE_BYTES:
        raise TractdError(requests.TOO_LARGE)
    _raise_revision(db, person)


def _remove(db: sqlite3.Connection, name: str, recording: int) -> None:
    person = find_person(db, name)
    prompts = dict(db.execute("SELECT id, prompt FROM recordings WHERE person = ?", (person,)))
    if recording not in prompts:
        raise TractdError(f"{name!r} has no recording {recording}; `tractd speakers recordings` lists them")
    if len(prompts) == 1:
        raise TractdError(f"that is the only recording of {name!r}; enrol another first, or forget the name")
    db.execute("DELETE FROM recordings WHERE id = ?", (recording,))
    if prompts[recording] is None:
        _drop_learning(db, person)
    _raise_revision(db, person)


def _reset(db: sqlite3.Connection, name: str, calibration: bool) -> None:
    """A person who is left with no recording is gone. Their practice must not go with them unasked."""
    person = find_person(db, name)
    _drop_learning(db, person)
    db.execute("DELETE FROM recordings WHERE person = ? AND prompt NOT NULL AND ?", (person, calibration))
    if db.execute("SELECT 1 FROM recordings WHERE person = ?", (person,)).fetchone():
        return
    if practice_tables.has_any(db, person):
        raise TractdError(f"{name!r} has no enrolment, so their practice would be lost; enrol them first")
    db.execute("DELETE FROM people WHERE id = ?", (person,))


def _drop_learning(db: sqlite3.Connection, person: int) -> None:
    db.execute("DELETE FROM learning WHERE person = ?", (person,))
    db.execute("UPDATE people SET token = ? WHERE id = ?", (secrets.token_hex(8), person))


def _raise_revision(db: sqlite3.Connection, person: int) -> None:
    db.execute("UPDATE people SET revision = revision + 1 WHERE id = ?", (person,))


def _put(db: sqlite3.Connection, table: str, column: str, owner: int, derived: Derived) -> None:
    """Write a model's row of `statistics` or `learning`, and drop those of models that have long been unused."""
    row = owner, derived.stage, derived.model, derived.arrays
    db.execute(f"REPLACE INTO {table} ({column}, stage, model, arrays) VALUES (?, ?, ?, ?)", row)
    newest_first = f"SELECT id FROM {table} WHERE {column} = ? AND stage = ? ORDER BY id DESC"
    db.execute(f"DELETE FROM {table} WHERE id IN ({newest_first} LIMIT -1 OFFSET {KEPT_MODELS})", row[:2])
