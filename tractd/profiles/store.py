"""The profile store: one SQLite file, readable by its owner alone.

Each call is one connection and one transaction. The journal is the rollback kind, which is gone after every commit,
so nothing of a forgotten person lingers beside the file. Values are cast as they are read, so that one of the wrong
type spoils only its own row.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tractd.errors import TractdError
from tractd.names import enrolled_name
from tractd.profiles import practice_tables, schema, store_requests, updates
from tractd.profiles.practice_records import KeptSound, OwnTarget, TryRecord
from tractd.profiles.store_requests import Change, Derived, Profile, Recording, Stage

DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
# A commit is the journal's removal. Only EXTRA syncs that, so that a power cut cannot bring the journal back.
PRAGMAS = {"synchronous": "EXTRA", "fullfsync": 1, "foreign_keys": 1, "secure_delete": 1, "temp_store": "MEMORY"}
_MODEL_AND_ARRAYS = "CAST(model AS TEXT), CAST(arrays AS BLOB)"


class Entry(NamedTuple):
    name: str
    token: str
    revision: int
    enrolments: int
    calibrations: int
    adapted: bool


class StoredStatistics(NamedTuple):
    recording: int
    prompt: str | None
    arrays: bytes | None  # None if the model has not seen this recording


class StageData(NamedTuple):
    """What the store holds of one person for one model."""

    statistics: list[StoredStatistics]  # for each recording
    learning: dict[str, bytes]  # by model, of all the stage's models, newest first


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._verified = False

    def entries(self) -> list[Entry]:
        with self._transaction() as db:
            rows = db.execute(
                """SELECT CAST(name AS TEXT), token, revision, count(r.id) - count(prompt), count(prompt),
                          EXISTS (SELECT 1 FROM learning WHERE person = p.id)
                   FROM people p LEFT JOIN (SELECT id, person, prompt FROM recordings) r ON r.person = p.id
                   GROUP BY p.id ORDER BY name"""
            )
            return [Entry._make((*row[:-1], bool(row[-1]))) for row in rows]

    def entry(self, name: str) -> Entry:
        entries = {entry.name: entry for entry in self.entries()}
        return entries[enrolled_name(name, entries)]

    def stage_data(self, stage: Stage, model: str, tokens: Sequence[str]) -> dict[str, StageData]:
        """By token, for these people."""
        found = {}
        with self._transaction() as db:
            for token in tokens:
                statistics = db.execute(
                    """SELECT r.id, prompt, CAST(arrays AS BLOB) FROM people p JOIN recordings r ON r.person = p.id
                       LEFT JOIN statistics ON recording = r.id AND stage = ? AND model = ?
                       WHERE token = ? ORDER BY r.id""",
                    (stage, model, token),
                )
                learning = db.execute(
                    f"""SELECT {_MODEL_AND_ARRAYS} FROM learning l JOIN people p ON p.id = person
                        WHERE stage = ? AND token = ? ORDER BY l.id DESC""",
                    (stage, token),
                )
                found[token] = StageData(list(map(StoredStatistics._make, statistics)), dict(learning))
        return found

    def flac(self, recording: int) -> bytes | None:
        with self._transaction() as db:
            row = db.execute("SELECT CAST(flac AS BLOB) FROM recordings WHERE id = ?", (recording,)).fetchone()
            return row[0] if row else None

    def recordings(self, name: str) -> dict[int, Recording]:
        """A person's recordings by number, oldest first, without their statistics."""
        with self._transaction() as db:
            return _recordings(db, updates.find_person(db, name))

    def profile(self, name: str) -> Profile:
        """All of a person that cannot be made again."""
        with self._transaction() as db:
            person = updates.find_person(db, name)
            [[name]] = db.execute("SELECT CAST(name AS TEXT) FROM people WHERE id = ?", (person,))
            rows = db.execute(f"SELECT stage, {_MODEL_AND_ARRAYS} FROM learning WHERE person = ? ORDER BY id", [person])
            learning = [Derived(*row) for row in rows]
            return Profile(name, list(_recordings(db, person).values()), learning, practice_tables.record(db, person))

    def tries(self, name: str) -> list[TryRecord]:
        """A person's tries, oldest first, without their sound."""
        with self._transaction() as db:
            return practice_tables.tries(db, updates.find_person(db, name), with_sound=False)

    def own_targets(self, name: str) -> list[OwnTarget]:
        with self._transaction() as db:
            return practice_tables.targets(db, updates.find_person(db, name))

    def kept_sounds(self, name: str) -> list[KeptSound]:
        """The tries whose sound the person kept, oldest first."""
        with self._transaction() as db:
            return practice_tables.kept_sounds(db, updates.find_person(db, name))

    def kept_flac(self, name: str, number: int) -> bytes:
        with self._transaction() as db:
            return practice_tables.kept_flac(db, updates.find_person(db, name), number)

    def apply(self, change: Change) -> None:
        """Make a change whole and durable, or not at all. The first change to an older store migrates it."""
        if not self._verified:
            self.verify()
        try:
            with self._transaction(write=isinstance(change, store_requests.Add) or self.path.exists()) as db:
                updates.apply(db, change)
        finally:
            # Moving rows between pages leaves copies that only a rebuild removes. It is done for an unknown name
            # too, so that forgetting again finishes what a crash or a full disk cut short.
            erases = isinstance(change, store_requests.Forget | store_requests.Remove | store_requests.ErasePractice)
            if erases and self._verified and self.path.exists():
                with self._connection(self.path) as db:
                    db.execute("VACUUM")

    def verify(self) -> None:
        """Read the whole file, so that nothing is ever written into a damaged one."""
        with self._transaction() as db:
            if (verdict := db.execute("PRAGMA main.quick_check(1)").fetchone()[0]) != "ok":
                raise self._damaged(" ".join(verdict.split()))
        self._verified = True

    def _damaged(self, cause: object) -> TractdError:
        self._verified = False
        return TractdError(f"the profile store {self.path} is damaged ({cause}); restore it, or move it away")

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Reading a store that does not exist yet sees an empty one, and makes no file."""
        with self._connection(self.path if write or self.path.exists() else ":memory:", create=write) as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = self._version(db)
            if not version and not write:
                with self._connection(":memory:") as empty:
                    schema.create(empty)
                    yield empty
                return
            if not version:
                schema.create(db)
            elif write:
                schema.upgrade(db, version)
            else:
                schema.view_as_current(db, version)
            yield db
            db.execute("COMMIT")

    def _version(self, db: sqlite3.Connection) -> int:
        """The schema's version, or 0 for an empty file."""
        application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if not version and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return 0
        if application != schema.APPLICATION_ID or version < 1:
            raise self._damaged("it is another program's database")
        if version > schema.VERSION:
            self._verified = False
            raise TractdError(f"the profile store {self.path} was written by a newer tractd; upgrade tractd")
        return version

    @contextmanager
    def _connection(self, target: Path | str, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(target, timeout=20, isolation_level=None)) as db:
                db.text_factory = partial(bytes.decode, errors="replace")
                db.executescript("".join(f"PRAGMA {name} = {value};" for name, value in PRAGMAS.items()))
                yield db
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE:
                raise self._damaged(error) from error
            remedy = "check the disk's free space and the file's permissions"
            raise TractdError(f"cannot use the profile store {self.path}: {error}; {remedy}") from error


def _recordings(db: sqlite3.Connection, person: int) -> dict[int, Recording]:
    query = "SELECT id, prompt, CAST(flac AS BLOB), added FROM recordings WHERE person = ? ORDER BY id"
    return {number: Recording(*fields) for number, *fields in db.execute(query, (person,))}
