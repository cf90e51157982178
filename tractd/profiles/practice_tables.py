"""The SQL for a person's tries and own targets, within the caller's transaction."""

import sqlite3
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from tractd.errors import TractdError, TractdWarning
from tractd.profiles import practice_records as limits
from tractd.profiles.practice_records import KeptSound, OwnTarget, PracticeRecord, TryRecord
from tractd.profiles.store_requests import ErasePractice

_SOUNDS = "SELECT flac FROM tries WHERE person = ?1 UNION ALL SELECT flac FROM targets WHERE person = ?1"


def add(db: sqlite3.Connection, person: int, tries: Sequence[TryRecord], targets: Sequence[OwnTarget]) -> None:
    encode = msgspec.msgpack.encode
    db.executemany(
        "REPLACE INTO tries (person, time, target, verdict, measures, flac) VALUES (?, ?, ?, ?, ?, ?)",
        ((person, one.time, one.target, one.verdict, encode(one.measures), one.flac) for one in tries),
    )
    db.executemany(
        "REPLACE INTO targets (person, label, model, flac) VALUES (?, ?, ?, ?)",
        ((person, one.label, encode(one.model), one.flac) for one in targets),
    )
    if _count(db, "tries", person) > limits.MOST_TRIES:
        remedy = "save them with `tractd practice export`, then use `tractd practice clear`"
        raise TractdError(f"a person has at most {limits.MOST_TRIES} stored tries; {remedy}")
    if _count(db, "targets", person) > limits.MOST_TARGETS:
        raise TractdError(f"a person has at most {limits.MOST_TARGETS} targets of their own; remove one first")
    if any(one.flac for one in tries) or any(one.flac for one in targets):
        [[sounds, size]] = db.execute(f"SELECT count(flac), total(length(flac)) FROM ({_SOUNDS})", (person,))
        if sounds > limits.MOST_KEPT_SOUNDS or size > limits.MOST_KEPT_BYTES:
            most = f"{limits.MOST_KEPT_SOUNDS} sounds or {limits.MOST_KEPT_BYTES // 10**6} MB"
            raise TractdError(f"a person can keep at most {most}; remove some first")


def erase(db: sqlite3.Connection, person: int, change: ErasePractice) -> None:
    db.execute("DELETE FROM targets WHERE person = ? AND (label = ? OR ?)", (person, change.target, change.everything))
    db.execute("DELETE FROM tries WHERE person = ? AND ?", (person, change.everything))
    db.executemany("DELETE FROM tries WHERE person = ? AND time = ?", ((person, time) for time in change.tries))
    db.execute("UPDATE tries SET flac = NULL WHERE person = ? AND id = ?", (person, change.sound))


def has_any(db: sqlite3.Connection, person: int) -> bool:
    return bool(_count(db, "tries", person) or _count(db, "targets", person))


def record(db: sqlite3.Connection, person: int) -> PracticeRecord:
    return PracticeRecord(tries(db, person, with_sound=True), targets(db, person))


def tries(db: sqlite3.Connection, person: int, with_sound: bool) -> list[TryRecord]:
    query = """SELECT time, target, verdict, CAST(measures AS BLOB), iif(?, CAST(flac AS BLOB), NULL)
               FROM tries WHERE person = ? ORDER BY time"""
    return _decoded(db.execute(query, (with_sound, person)), TryRecord, "measures")


def targets(db: sqlite3.Connection, person: int) -> list[OwnTarget]:
    query = "SELECT label, CAST(model AS BLOB), CAST(flac AS BLOB) FROM targets WHERE person = ? ORDER BY id"
    return _decoded(db.execute(query, (person,)), OwnTarget, "model")


def kept_sounds(db: sqlite3.Connection, person: int) -> list[KeptSound]:
    query = """SELECT id, CAST(time AS REAL), CAST(target AS TEXT), CAST(verdict AS TEXT)
               FROM tries WHERE person = ? AND flac NOT NULL ORDER BY time"""
    return list(map(KeptSound._make, db.execute(query, (person,))))


def kept_flac(db: sqlite3.Connection, person: int, number: int) -> bytes:
    query = "SELECT CAST(flac AS BLOB) FROM tries WHERE person = ? AND id = ? AND flac NOT NULL"
    if not (row := db.execute(query, (person, number)).fetchone()):
        raise TractdError("that sound is no longer kept")
    return row[0]


def _count(db: sqlite3.Connection, table: str, person: int) -> int:
    return db.execute(f"SELECT count(*) FROM {table} WHERE person = ?", (person,)).fetchone()[0]


def _decoded[Row: (TryRecord, OwnTarget)](rows: Iterable[Sequence[Any]], kind: type[Row], packed: str) -> list[Row]:
    """Rows whose columns are the fields of `kind`. One that is damaged is left out, with a TractdWarning."""
    whole, damaged = [], 0
    for row in rows:
        fields = dict(zip(kind.__struct_fields__, row, strict=True))
        try:
            whole.append(msgspec.convert(fields | {packed: msgspec.msgpack.decode(fields[packed])}, kind))
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            damaged += 1
    if damaged:
        warnings.warn(f"{damaged} stored tries or targets are damaged and are left out", TractdWarning, stacklevel=2)
    return whole
