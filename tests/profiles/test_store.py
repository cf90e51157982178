import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from tractd.errors import TractdError
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Derived, Forget, Learn, Profile, Recording, Remove, Rename, Reset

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
            store.apply(Learn({store.entries()[0].token: Derived("mapper", "", bytes([step % 256]) * 20_000)}))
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


def test_enrolments_add_up_and_calibrations_replace(store):
    for sound, prompt in [(b"1", None), (b"2", None), (b"2", None), (b"3", "ee"), (b"4", "ee")]:
        add(store, "Ada", sound, prompt)
    assert [(r.prompt, r.flac) for r in store.profile("Ada").recordings] == [(None, b"1"), (None, b"2"), ("ee", b"4")]
    store.apply(Reset("Ada", calibration=True))
    assert [r.flac for r in store.profile("Ada").recordings] == [b"1", b"2"]


@pytest.mark.parametrize("change", [Reset("Ada"), Forget("Ada")])
def test_learning_that_was_under_way_does_not_come_back(store, change):
    add(store, "Ada")
    late = Learn({store.entries()[0].token: Derived("mapper", "v1", b"learned")})
    store.apply(late)
    assert store.profile("Ada").learning
    store.apply(change)
    add(store, "Ada")
    store.apply(late)
    assert not store.profile("Ada").learning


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
    assert all(len(set(d.arrays)) == 1 for entry in entries[:20] for d in store.profile(entry.name).learning)


@pytest.mark.needs("strace")
def test_a_commit_is_synced_after_its_journal_is_removed(store, tmp_path):
    """Otherwise a power cut can bring the journal back, and with it undo a change that was confirmed."""
    code = f"""
from pathlib import Path
from tractd.profiles.store import Store
from tractd.profiles.store_requests import *
Store(Path({str(store.path)!r})).apply(Add(Profile("Ada", [Recording(None, b"sound")])))
"""
    calls = "trace=fsync,fdatasync,unlink,unlinkat"
    subprocess.run(["strace", "-y", "-e", calls, "-o", tmp_path / "calls", sys.executable, "-c", code], check=True)
    *_, removal, last, _exit = (tmp_path / "calls").read_text().splitlines()
    assert "unlink" in removal and "-journal" in removal
    assert "sync(" in last and f"<{store.path.parent}>" in last


@pytest.mark.parametrize(
    "spelling", ["ada l", "ADA L", "Ada\u200b L", "Ada\u00a0 L", "Ａda L\u3164", "A\u00adda L\ufe0f"]
)
def test_names_that_look_alike_are_one_person(store, spelling):
    add(store, "Ada L")
    add(store, "Bo")
    add(store, spelling, b"more")
    assert [(entry.name, entry.enrolments) for entry in store.entries()] == [("Ada L", 2), ("Bo", 1)]
    with pytest.raises(TractdError, match="'Ada L' is already enrolled"):
        store.apply(Rename("Bo", spelling))
    store.apply(Rename(spelling, "ada l"))
    assert store.profile("Ada L").name == "ada l"


def test_a_store_that_already_holds_both_spellings_keeps_both(store):
    add(store, "Ada", b"first")
    add(store, "Bo", b"second")
    with closing(sqlite3.connect(store.path)) as db, db:
        db.execute("UPDATE people SET name = 'ada' WHERE name = 'Bo'")
    assert [store.profile(name).recordings[0].flac for name in ("Ada", "ada")] == [b"first", b"second"]
    with pytest.raises(TractdError, match="could be 'Ada' or 'ada'"):
        store.apply(Forget("ADA"))
    store.apply(Rename("ada", "Bo"))
    assert [entry.name for entry in store.entries()] == ["Ada", "Bo"]


def test_removing_an_enrolment_erases_it_and_the_learning_that_it_led_to(store):
    for name, sound, prompt in [("Ada", b"hers", None), ("Ada", b"another voice", None), ("Ada", b"ee", "ee")]:
        add(store, name, sound, prompt)
    add(store, "Bo")
    late = Learn({store.entries()[0].token: Derived("mapper", "v1", b"learned")})
    store.apply(late)
    store.apply(Remove("Ada", 3))
    assert store.profile("Ada").learning
    store.apply(Remove("Ada", 2))
    store.apply(late)
    assert store.profile("Ada") == Profile("Ada", [Recording(None, b"hers")])
    assert b"another voice" not in store.path.read_bytes()
    for number, words in [(4, "has no recording 4"), (1, "only recording")]:
        with pytest.raises(TractdError, match=words):
            store.apply(Remove("Ada", number))


def test_recordings_for_a_token_follow_a_rename_and_do_not_bring_back_the_forgotten(store):
    add(store, "Ada")
    late = Add(Profile("Ada", [Recording("ee", b"vowel")]), token=store.entries()[0].token)
    store.apply(Rename("Ada", "Bo"))
    store.apply(late)
    assert [(entry.name, entry.calibrations) for entry in store.entries()] == [("Bo", 1)]
    store.apply(Forget("Bo"))
    with pytest.raises(TractdError, match="forgotten"):
        store.apply(late)
    assert store.entries() == []
