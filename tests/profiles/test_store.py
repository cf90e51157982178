import sqlite3
import stat
import subprocess
import sys

import numpy as np
import pytest

from tractd.errors import TractdError
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Derived, Forget, Learn, Profile, Recording, Rename, Reset

# Forks a writer 200 times, and kills each at a random moment. A writer prints what the store has confirmed.
KILLER = """
import itertools, os, random, sys, time
from pathlib import Path
from tractd.profiles.store_requests import *
from tractd.profiles.store import Store

random.seed(0)
store = Store(Path(sys.argv[1]))
for number in range(200):
    if not (writer := os.fork()):
        for step in itertools.count():
            store.apply(Add(Profile(f"{number}.{step}", [Recording(None, os.urandom(20_000))])))
            os.write(1, f"{number}.{step}\\n".encode())
            store.apply(Learn("mapper", {store.entries()[0].token: Derived("", bytes([step % 256]) * 20_000)}))
    time.sleep(random.uniform(0, 0.02))
    os.kill(writer, 9)
    os.waitpid(writer, 0)
    store.verify()
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "state" / "profiles.sqlite")


def add(store, name, sound=b"sound", prompt=None):
    store.apply(Add(Profile(name, [Recording(prompt, sound)])))


def test_reading_and_failing_make_no_file(store):
    assert store.entries() == []
    with pytest.raises(TractdError, match="nobody called"):
        store.apply(Forget("Ada"))
    assert not store.path.parent.exists()


def test_it_is_private(store):
    add(store, "Ada")
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(store.path.parent.stat().st_mode) == 0o700


def test_enrolments_add_up_and_takes_replace(store):
    for sound, prompt in [(b"1", None), (b"2", None), (b"2", None), (b"3", "ee"), (b"4", "ee")]:
        add(store, "Ada", sound, prompt)
    assert [(r.prompt, r.flac) for r in store.profile("Ada").recordings] == [(None, b"1"), (None, b"2"), ("ee", b"4")]
    store.apply(Reset("Ada", calibration=True))
    assert [r.flac for r in store.profile("Ada").recordings] == [b"1", b"2"]


@pytest.mark.parametrize("change", [Reset("Ada"), Forget("Ada")])
def test_learning_that_was_under_way_does_not_come_back(store, change):
    add(store, "Ada")
    late = Learn("mapper", {store.entries()[0].token: Derived("v1", b"learned")})
    store.apply(late)
    assert store.profile("Ada").learned
    store.apply(change)
    add(store, "Ada")
    store.apply(late)
    assert not store.profile("Ada").learned


def test_names_are_text(store):
    names = ["'; DROP TABLE people; --", "../../etc", "=1+1", "<b>", "李 雷", "👩‍🔬"]
    for name in [*names, "Zoe\u0308", " Zoë "]:
        add(store, name)
    assert {entry.name for entry in store.entries()} == {*names, "Zoë"}
    with pytest.raises(TractdError, match="already enrolled"):
        store.apply(Rename("Zoë", "<b>"))
    for name in ["", " ", "a\nb", "\x1b[2J", "x" * 101, "\udcff", "a\u202eb"]:
        with pytest.raises(TractdError, match="name"):
            add(store, name)


def test_forgetting_leaves_no_trace(store):
    rng = np.random.default_rng(0)
    people = {f"person-{rng.bytes(20).hex()}": rng.bytes(int(rng.integers(50, 9000))) for _ in range(120)}
    for name, sound in people.items():
        add(store, name, sound)
    for name in list(people)[::6]:
        store.apply(Forget(name))
        remains = b"".join(path.read_bytes() for path in store.path.parent.iterdir())
        assert name.encode() not in remains
        assert people[name][:16] not in remains
        assert people[name][-16:] not in remains
    assert len(store.entries()) == 100


def test_a_failed_change_changes_nothing(store):
    add(store, "Ada")
    with pytest.raises(TractdError, match="at most 1000 recordings"):
        store.apply(Add(Profile("Ada", [Recording(None, str(n).encode()) for n in range(1000)])))
    assert len(store.profile("Ada").recordings) == 1


def test_foreign_and_damaged_files_are_never_written(store):
    add(store, "Ada", bytes(50_000))
    whole = store.path.read_bytes()
    store.path.unlink()
    sqlite3.connect(store.path).execute("CREATE TABLE recipes (name)").connection.close()
    for content in (store.path.read_bytes(), b"not a database" * 99, whole[:-5000] + b"\xff" * 5000):
        store.path.write_bytes(content)
        with pytest.raises(TractdError, match="damaged"):
            add(Store(store.path), "Bea")
        assert store.path.read_bytes() == content


def test_two_hundred_kills_lose_nothing_confirmed(store):
    done = subprocess.run([sys.executable, "-c", KILLER, store.path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    entries = store.entries()
    assert set(done.stdout.split()) <= {entry.name for entry in entries}
    assert done.stdout
    assert all(entry.enrolments == 1 for entry in entries)
    assert all(len(set(d.arrays)) == 1 for entry in entries[:20] for d in store.profile(entry.name).learned.values())
