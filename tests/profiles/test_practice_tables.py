import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest

from tractd.config.settings import load_settings
from tractd.errors import TractdError, TractdWarning
from tractd.profiles import practice_records
from tractd.profiles.practice_records import Measures, OwnTarget, PracticeRecord, TargetModel, TryRecord
from tractd.profiles.serialisation import to_flac
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, AddPractice, ErasePractice, Forget, Profile, Recording, Rename, Reset
from tractd.profiles.transfer import export_profile, import_profile

SOUND = to_flac(np.random.default_rng(0).normal(0, 0.1, 800))
MODEL = TargetModel("IY", Measures(2, f1=300.0), 0.1, (5.7, 7.7, 8.0, 0.0, 0.0), {"jaw": 0.5})
PRACTICE = PracticeRecord(
    [TryRecord(1.0, "R", "near", Measures(2, f3=2100.0)), TryRecord(2.0, "R", "match", Measures(2), SOUND)],
    [OwnTarget("my best “ee”", MODEL)],
)


def practise(store, name, practice=PRACTICE):
    [token] = [entry.token for entry in store.entries() if entry.name == name]
    store.apply(AddPractice(token, practice.tries, practice.targets))


@pytest.fixture
def store(box):
    """Version 1, with Linda and John, until Linda's practice is added."""
    box.store.parent.mkdir()
    shutil.copyfile(Path(__file__).parents[1] / "released" / "0.1.0" / "profiles.sqlite", box.store)
    store = Store(box.store)
    assert store.tries("Linda") == store.own_targets("Linda") == store.kept_sounds("Linda") == []
    practise(store, "Linda")
    return store


def test_practice_is_the_persons_own_and_outlasts_a_rename_and_a_reset(store):
    store.apply(Rename("Linda", "Lin"))
    store.apply(Reset("Lin", calibration=True))
    assert store.profile("Lin").practice == PRACTICE
    assert store.profile("John").practice == PracticeRecord()
    [kept] = store.kept_sounds("Lin")
    assert store.kept_flac("Lin", kept.number) == SOUND
    with pytest.raises(TractdError, match="no longer kept"):
        store.kept_flac("John", kept.number)


@pytest.mark.parametrize("change", [Forget("Linda"), ErasePractice("Linda", everything=True)])
def test_erasing_leaves_no_trace(store, change):
    traces = SOUND[-200:], PRACTICE.targets[0].label.encode()
    assert all(trace in store.path.read_bytes() for trace in traces)
    store.apply(change)
    assert not any(trace in store.path.read_bytes() for trace in traces)


def test_a_kept_sound_or_a_target_can_go_alone(store):
    store.apply(ErasePractice("Linda", sound=store.kept_sounds("Linda")[0].number))
    assert SOUND[-200:] not in store.path.read_bytes()
    assert store.own_targets("Linda") == PRACTICE.targets
    store.apply(ErasePractice("Linda", target=PRACTICE.targets[0].label))
    assert (len(store.tries("Linda")), store.own_targets("Linda")) == (2, [])


def test_one_try_goes_with_its_sound_and_not_another_persons_of_the_same_time(store):
    store.apply(ErasePractice("John", tries=[1.0]))
    store.apply(ErasePractice("Linda", tries=[2.0]))
    assert store.profile("Linda").practice == PracticeRecord(PRACTICE.tries[:1], PRACTICE.targets)
    assert SOUND[-200:] not in store.path.read_bytes()


def test_a_late_try_does_not_bring_back_a_forgotten_person(store):
    late = AddPractice(store.entries()[1].token, PRACTICE.tries)
    store.apply(Forget("Linda"))
    with pytest.raises(TractdError, match="forgotten"):
        store.apply(late)


def test_a_reset_does_not_lose_the_practice_of_someone_who_only_calibrated(store):
    store.apply(Add(Profile("Ada", [Recording("ee", SOUND)], practice=PRACTICE)))
    with pytest.raises(TractdError, match="practice would be lost"):
        store.apply(Reset("Ada", calibration=True))
    assert store.profile("Ada").practice == PRACTICE


def test_export_and_import_carry_it(store, box):
    export_profile(load_settings(), "Linda", box.path / "linda.tractd")
    import_profile(load_settings(), box.path / "linda.tractd", "Copy")
    assert store.profile("Copy").practice == PRACTICE


@pytest.mark.parametrize(
    "spoil",
    [
        lambda practice: practice["tries"][0].update(time=float("nan")),
        lambda practice: practice["tries"][1].update(flac=SOUND[:-9]),
        lambda practice: practice["targets"][0].update(label="two\nlines"),
        lambda practice: practice["targets"][0]["model"].update(vowel=[1.0]),
    ],
)
def test_malformed_practice_is_not_imported(store, box, spoil):
    export_profile(load_settings(), "Linda", path := box.path / "linda.tractd")
    content = msgspec.msgpack.decode(path.read_bytes())
    spoil(content["profile"]["practice"])
    path.write_bytes(msgspec.msgpack.encode(content))
    with pytest.raises(TractdError, match="cannot import"):
        import_profile(load_settings(), path, "Copy")


def test_a_damaged_row_spoils_only_itself(store):
    with closing(sqlite3.connect(store.path)) as db, db:
        db.execute("UPDATE tries SET measures = 'junk' WHERE time = 1")
    with pytest.warns(TractdWarning, match="1 stored tries"):
        assert [one.time for one in store.tries("Linda")] == [2.0]


@pytest.mark.parametrize("limit", ["MOST_TRIES", "MOST_TARGETS", "MOST_KEPT_SOUNDS"])
def test_more_than_the_limit_is_refused_whole(store, monkeypatch, limit):
    monkeypatch.setattr(practice_records, limit, 1)
    with pytest.raises(TractdError, match="at most 1 "):
        practise(store, "Linda", PracticeRecord([], [OwnTarget("another", MODEL, SOUND)]))
    assert store.profile("Linda").practice == PRACTICE
