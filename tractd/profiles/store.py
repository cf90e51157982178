"""The profile store: one SQLite file, readable by its owner alone.

Each call is one connection and one transaction. The journal is the rollback kind, which is gone after every commit,
so nothing of a forgotten person lingers beside the file.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tractd.errors import TractdError
from tractd.names import clean_name
from tractd.profiles import store_requests
from tractd.profiles.store_requests import Change, Derived, Profile, Recording, Stage

APPLICATION_ID = int.from_bytes(b"trct")
SCHEMA_VERSION = 1
SCHEMA = f"""
CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    token TEXT NOT NULL UNIQUE,           -- new at each reset
    revision INTEGER NOT NULL DEFAULT 0   -- raised when the name, recordings or evidence change
);
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    prompt TEXT,
    flac BLOB NOT NULL,
    UNIQUE (person, prompt)
);
CREATE TABLE evidence (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    stage TEXT NOT NULL, source TEXT NOT NULL, arrays BLOB NOT NULL,
    PRIMARY KEY (recording, stage)
);
CREATE TABLE learned (
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    stage TEXT NOT NULL, source TEXT NOT NULL, arrays BLOB NOT NULL,
    PRIMARY KEY (person, stage)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION}
"""
DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


class Entry(NamedTuple):
    name: str
    token: str
    revision: int
    enrolments: int
    calibrations: int
    adapted: bool


class Evidence(NamedTuple):
    recording: int
    prompt: str | None
    derived: Derived | None


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._verified = False

    def entries(self) -> list[Entry]:
        with self._transaction() as db:
            rows = db.execute(
                """SELECT name, token, revision, count(r.id) - count(prompt), count(prompt),
                          EXISTS (SELECT 1 FROM learned WHERE person = p.id)
                   FROM people p LEFT JOIN recordings r ON r.person = p.id GROUP BY p.id ORDER BY name"""
            )
            return [Entry._make((*row[:-1], bool(row[-1]))) for row in rows]

    def knowledge(self, stage: Stage, tokens: list[str]) -> dict[str, tuple[list[Evidence], Derived | None]]:
        """For each of these people, the stage's evidence from every recording, and what it has learned."""
        found = {}
        with self._transaction() as db:
            for token in tokens:
                rows = db.execute(
                    """SELECT r.id, prompt, source, arrays FROM people p JOIN recordings r ON r.person = p.id
                       LEFT JOIN evidence ON recording = r.id AND stage = ? WHERE token = ? ORDER BY r.id""",
                    (stage, token),
                )
                evidence = [Evidence(row[0], row[1], Derived(*row[2:]) if row[2] else None) for row in rows]
                learned = db.execute(
                    "SELECT source, arrays FROM learned JOIN people ON id = person WHERE stage = ? AND token = ?",
                    (stage, token),
                ).fetchone()
                found[token] = evidence, Derived(*learned) if learned else None
        return found

    def flac(self, recording: int) -> bytes | None:
        with self._transaction() as db:
            row = db.execute("SELECT flac FROM recordings WHERE id = ?", (recording,)).fetchone()
            return row[0] if row else None

    def profile(self, name: str) -> Profile:
        """All of a person that cannot be made again."""
        with self._transaction() as db:
            person = _person(db, name)
            recordings = db.execute("SELECT prompt, flac FROM recordings WHERE person = ? ORDER BY id", (person,))
            learned = db.execute("SELECT stage, source, arrays FROM learned WHERE person = ?", (person,))
            return Profile(
                clean_name(name),
                [Recording(*row) for row in recordings],
                {row[0]: Derived(*row[1:]) for row in learned},
            )

    def apply(self, change: Change) -> None:
        """Make a change whole and durable, or not at all."""
        if not self._verified:
            self.verify()
        try:
            with self._transaction(write=isinstance(change, store_requests.Add) or self.path.exists()) as db:
                _apply(db, change)
        finally:
            # Moving rows between pages leaves copies that only a rebuild removes. It is done for an unknown name
            # too, so that forgetting again finishes what a crash or a full disk cut short.
            if isinstance(change, store_requests.Forget) and self._verified and self.path.exists():
                with self._connection(self.path) as db:
                    db.execute("VACUUM")

    def verify(self) -> None:
        """Read the whole file, so that nothing is ever written into a damaged one."""
        with self._transaction() as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise self.damaged(" ".join(verdict.split()))
        self._verified = True

    def damaged(self, cause: object) -> TractdError:
        return TractdError(f"the profile store {self.path} is damaged ({cause}); restore it, or move it away")

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Reading a store that does not exist yet sees an empty one, and makes no file."""
        with self._connection(self.path if write or self.path.exists() else ":memory:", create=write) as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
            if not version and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                if not write:
                    with self._connection(":memory:") as empty:
                        empty.executescript(SCHEMA)
                        yield empty
                    return
                for statement in SCHEMA.split(";"):
                    db.execute(statement)
            elif application != APPLICATION_ID:
                self._verified = False
                raise self.damaged("it is another program's database")
            elif version > SCHEMA_VERSION:
                self._verified = False
                raise TractdError(f"the profile store {self.path} was written by a newer tractd; upgrade tractd")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def _connection(self, target: Path | str, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(target, timeout=20, isolation_level=None)) as db:
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
                yield db
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE:
                self._verified = False
                raise self.damaged(error) from error
            remedy = "check the disk's free space and the file's permissions"
            raise TractdError(f"cannot use the profile store {self.path}: {error}; {remedy}") from error


def _find(db: sqlite3.Connection, name: str) -> int | None:
    row = db.execute("SELECT id FROM people WHERE name = ?", (clean_name(name),)).fetchone()
    return row[0] if row else None


def _person(db: sqlite3.Connection, name: str) -> int:
    if (person := _find(db, name)) is None:
        raise TractdError(f"nobody called {name!r} is enrolled; `tractd speakers` lists who is")
    return person


def _unused(db: sqlite3.Connection, name: str) -> str:
    if _find(db, name) is not None:
        raise TractdError(f"{name!r} is already enrolled; choose another name, or forget that one first")
    return clean_name(name)


def _apply(db: sqlite3.Connection, change: Change) -> None:
    match change:
        case store_requests.Add(profile, must_be_new):
            if must_be_new or _find(db, profile.name) is None:
                row = _unused(db, profile.name), secrets.token_hex(8)
                db.execute("INSERT INTO people (name, token) VALUES (?, ?)", row)
            _add(db, _person(db, profile.name), profile)
        case store_requests.Rename(name, new_name):
            person = _person(db, name)
            db.execute(
                "UPDATE people SET name = ?, revision = revision + 1 WHERE id = ?", (_unused(db, new_name), person)
            )
        case store_requests.Forget(name):
            db.execute("DELETE FROM people WHERE id = ?", (_person(db, name),))
        case store_requests.Reset(name, calibration):
            person = _person(db, name)
            db.execute("DELETE FROM learned WHERE person = ?", (person,))
            db.execute("DELETE FROM recordings WHERE person = ? AND prompt NOT NULL AND ?", (person, calibration))
            db.execute("UPDATE people SET token = ? WHERE id = ?", (secrets.token_hex(8), person))
            db.execute("DELETE FROM people WHERE id NOT IN (SELECT person FROM recordings)")
        case store_requests.Learn(stage, by_token):
            db.executemany(
                "REPLACE INTO learned SELECT id, ?, ?, ? FROM people WHERE token = ?",
                [(stage, derived.source, derived.arrays, token) for token, derived in by_token.items()],
            )
        case store_requests.Rederive(token, stage, by_recording):
            for recording, derived in by_recording.items():
                _set_evidence(db, recording, stage, derived)
            db.execute("UPDATE people SET revision = revision + 1 WHERE token = ?", (token,))


def _add(db: sqlite3.Connection, person: int, profile: Profile) -> None:
    for recording in profile.recordings:
        row = person, recording.prompt, recording.flac
        # The same sound given twice is no new evidence.
        if not db.execute("SELECT 1 FROM recordings WHERE person = ? AND prompt IS ? AND flac = ?", row).fetchone():
            [[added]] = db.execute("REPLACE INTO recordings (person, prompt, flac) VALUES (?, ?, ?) RETURNING id", row)
            for stage, derived in recording.evidence.items():
                _set_evidence(db, added, stage, derived)
    for stage, derived in profile.learned.items():
        db.execute("REPLACE INTO learned VALUES (?, ?, ?, ?)", (person, stage, derived.source, derived.arrays))
    [[count, size]] = db.execute("SELECT count(*), total(length(flac)) FROM recordings WHERE person = ?", (person,))
    if count > store_requests.MOST_RECORDINGS or size > store_requests.MOST_PROFILE_BYTES:
        limit = (
            f"{store_requests.MOST_RECORDINGS} recordings and {store_requests.MOST_PROFILE_BYTES // 10**6} MB of audio"
        )
        raise TractdError(f"a profile holds at most {limit}; a minute of speech is plenty")
    db.execute("UPDATE people SET revision = revision + 1 WHERE id = ?", (person,))


def _set_evidence(db: sqlite3.Connection, recording: int, stage: Stage, derived: Derived) -> None:
    row = stage, derived.source, derived.arrays, recording
    db.execute("REPLACE INTO evidence SELECT id, ?, ?, ? FROM recordings WHERE id = ?", row)
