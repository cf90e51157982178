"""The store's tables, and the migrations from each released version."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"trct")
VERSION = 2

_PEOPLE = """
CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    token TEXT NOT NULL UNIQUE,           -- new at each reset
    revision INTEGER NOT NULL DEFAULT 0   -- raised when the name or the recordings change
)"""
_RECORDINGS = """
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    prompt TEXT,                          -- NULL for an enrolment
    flac BLOB NOT NULL,
    added REAL,                           -- Unix time; NULL from version 1
    UNIQUE (person, prompt)
)"""
# In these two, each model has rows of its own, and a higher id is a newer row.
_STATISTICS = """
CREATE TABLE statistics (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    stage TEXT NOT NULL, model TEXT NOT NULL, arrays BLOB NOT NULL,
    UNIQUE (recording, stage, model)
)"""
_LEARNING = """
CREATE TABLE learning (
    id INTEGER PRIMARY KEY,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    stage TEXT NOT NULL, model TEXT NOT NULL, arrays BLOB NOT NULL,
    UNIQUE (person, stage, model)
)"""
_TRIES = """tries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    time REAL NOT NULL,                   -- Unix time
    target TEXT NOT NULL, verdict TEXT NOT NULL,
    measures BLOB NOT NULL,               -- MessagePack
    flac BLOB,                            -- NULL unless the person kept the sound
    UNIQUE (person, time)
)"""
_TARGETS = """targets (
    id INTEGER PRIMARY KEY,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    label TEXT NOT NULL,
    model BLOB NOT NULL,                  -- MessagePack
    flac BLOB,
    UNIQUE (person, label)
)"""
_PRACTICE = (_TRIES, _TARGETS)

# For each older version, the tables that it lacks and that begin empty.
_ADDED_SINCE = {1: _PRACTICE}
# For each older version, a query that gives each changed table's rows as they are now.
_AS_CURRENT = {
    1: {
        "recordings": "SELECT id, person, prompt, flac, NULL AS added FROM main.recordings",
        "statistics": "SELECT rowid AS id, recording, stage, source AS model, arrays FROM evidence",
        "learning": "SELECT rowid AS id, person, stage, source AS model, arrays FROM learned",
    }
}
# For each older version, the statements that lead to the next.
_UPGRADES = {
    1: [
        "ALTER TABLE recordings ADD COLUMN added REAL",
        _STATISTICS,
        _LEARNING,
        *(f"INSERT INTO {table} {_AS_CURRENT[1][table]}" for table in ("statistics", "learning")),
        "DROP TABLE evidence",
        "DROP TABLE learned",
        *(f"CREATE TABLE {table}" for table in _PRACTICE),
    ]
}


def create(db: sqlite3.Connection) -> None:
    for statement in (_PEOPLE, _RECORDINGS, _STATISTICS, _LEARNING):
        db.execute(statement)
    for table in _PRACTICE:
        db.execute(f"CREATE TABLE {table}")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """Migrate a store of that version, within the caller's transaction."""
    for step in range(version, VERSION):
        for statement in _UPGRADES[step]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {step + 1}")


def view_as_current(db: sqlite3.Connection, version: int) -> None:
    """Let this connection read a store of that version as a current one, without writing to the file."""
    for table, query in _AS_CURRENT.get(version, {}).items():
        db.execute(f"CREATE TEMP VIEW {table} AS {query}")
    for table in _ADDED_SINCE.get(version, ()):
        db.execute(f"CREATE TEMP TABLE {table}")
