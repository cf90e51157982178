"""What each release stored still opens, whole. `tools/freeze_release.py` wrote the files, from synthetic voices."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import tractd
from tests.harness import conversation, line
from tractd import demo
from tractd.analysis import Analyser, Samples
from tractd.config.settings import load_settings
from tractd.dsp.audiofile import read_mono
from tractd.dsp.frontend import frames_of
from tractd.models.articulation import Mapper, load_reference, tract
from tractd.models.articulation.synthesis import synthesise
from tractd.models.selection import Models
from tractd.profiles import loading, schema
from tractd.profiles.serialisation import unpack
from tractd.profiles.stages import stage_model
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Profile, Recording, Rename
from tractd.profiles.transfer import export_profile, import_profile

FROZEN = Path(__file__).parent / "0.1.0"
PROMPTS = {"John": [None], "Linda": [None, "ee", "ah", "oo"]}


def rows(query, path=FROZEN / "profiles.sqlite"):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        return db.execute(query).fetchall()


@pytest.fixture
def old(box):
    box.store.parent.mkdir()
    shutil.copyfile(FROZEN / "profiles.sqlite", box.store)
    return box


def assert_whole(store, name):
    """Every recording is there, and each model is given the person's statistics and the released learning."""
    of_person = f"JOIN people p ON p.id = person WHERE name = '{name}'"
    recordings = rows(f"SELECT prompt, flac FROM recordings r {of_person} ORDER BY r.id")
    assert [(one.prompt, one.flac) for one in store.profile(name).recordings] == recordings
    assert [prompt for prompt, _ in recordings] == PROMPTS[name]

    learned, models = dict(rows(f"SELECT stage, arrays FROM learned {of_person}")), Models(load_settings())
    voice, mouth = (loading.people(store, stage_model(models, stage))[name] for stage in ("identifier", "mapper"))
    np.testing.assert_equal(voice.learned, unpack(learned["identifier"]))
    np.testing.assert_equal(mouth.learned, unpack(learned["mapper"]))
    assert len(voice.given) == 1
    assert ["weights" in statistics for statistics in mouth.given] == [bool(prompt) for prompt in PROMPTS[name]]


def test_the_store_is_read_whole_without_being_written(old):
    for name in PROMPTS:
        assert_whole(Store(old.store), name)
    assert [(e.name, e.enrolments, e.calibrations, e.adapted) for e in Store(old.store).entries()] == [
        ("John", 1, 0, True),
        ("Linda", 1, 3, True),
    ]
    assert [turn.name for turn in tractd.analyze(line(4)).turns] == ["John"]
    assert old.store.read_bytes() == (FROZEN / "profiles.sqlite").read_bytes()


def test_the_first_change_migrates_the_store_to_the_tables_of_a_new_one(old):
    store, new = Store(old.store), Store(old.path / "new.sqlite")
    before = [store.profile(name) for name in PROMPTS]
    for each in (store, new):
        each.apply(Add(Profile("Ada", [Recording(None, b"sound")])))
    assert rows("PRAGMA user_version", old.store) == [(schema.VERSION,)]
    assert [store.profile(name) for name in PROMPTS] == before
    columns = "SELECT m.name, c.name, c.type, c.pk FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY 1, 2"
    assert rows(columns, old.store) == rows(columns, new.path)


def test_a_refused_change_leaves_the_old_store_as_it_was(old):
    with pytest.raises(tractd.TractdError, match="already enrolled"):
        Store(old.store).apply(Rename("John", "Linda"))
    assert old.store.read_bytes() == (FROZEN / "profiles.sqlite").read_bytes()


def test_the_daemon_names_people_from_its_first_turn_and_keeps_their_profiles(old):
    daemon = old.daemon("--no-adapt")
    daemon.feed(conversation())
    daemon.finish()
    assert [turn["name"] for turn in daemon.heard.of("turn")] == ["Linda", "John", None, "Linda", "John"]
    for name in PROMPTS:
        assert_whole(Store(old.store), name)


def test_the_export_imports_whole_and_so_does_a_new_export_of_it(box):
    settings = load_settings()
    assert import_profile(settings, FROZEN / "linda.tractd") == "Linda"
    assert_whole(Store(box.store), "Linda")
    export_profile(settings, "Linda", box.path / "again.tractd")
    elsewhere = load_settings(state_dir=box.path / "elsewhere")
    import_profile(elsewhere, box.path / "again.tractd")
    assert_whole(Store(elsewhere.store_path), "Linda")


def test_a_users_own_reference_follows_the_glides_that_it_was_trained_on():
    reference = load_reference(FROZEN / "own-reference.npz")
    assert reference.channels == ("jaw", "tongue_body", "lip_aperture")
    assert [prompt.key for prompt in reference.prompts] == [f"s{number}" for number in range(6)]
    shapes = np.random.default_rng(0).permutation(list(tract.VOWELS.values()))
    params = Mapper(reference, adapt=False).push(frames_of(synthesise(shapes, 2.0))).params
    for name, found in zip(reference.channels, params.T, strict=True):
        true = np.interp(np.linspace(0, 9, len(found)), range(10), shapes[:, tract.PARAMS.index(name)])
        assert np.corrcoef(found[20:], true[20:])[0, 1] > 0.9


def test_a_vocal_tract_reference_gives_the_released_articulation_for_a_calibrated_person(old):
    golden = np.load(FROZEN / "frames.npz")
    result = tractd.analyze(demo.CONVERSATION, speaker="Linda", adapt=False, reference=FROZEN / "tract-reference.npz")
    for column, name in enumerate(("jaw", "tongue_body")):
        found, released = result.params[name][: len(golden["params"])], golden["params"][:, column]
        assert np.median(np.abs(found - released)[golden["voiced"]]) < 0.4


def test_a_background_model_tells_the_stored_people_apart(old):
    analyser = Analyser(load_settings(background=FROZEN / "background.npz"))
    best = [analyser.identify(Samples(line(number)[:, None], 16000)).scores[0][0] for number in (3, 4)]
    assert best == ["Linda", "John"]


def test_the_front_end_gives_the_released_frames():
    """Stored learning is in the units of the cepstra, so those may not move. The trackers may only get better."""
    golden = np.load(FROZEN / "frames.npz")
    frames = frames_of(read_mono(demo.CONVERSATION, 600))[: len(golden["index"])]
    for field in ("index", "mfcc", "timbre", "level_db"):
        np.testing.assert_allclose(frames[field], golden[field], atol=2e-3, err_msg=field)
    for field in ("speech", "voiced"):
        assert np.mean(frames[field] == golden[field]) > 0.85
    both = frames["voiced"] & golden["voiced"]
    for field in ("f0", "formants"):
        assert np.median(np.abs(frames[field][both] / golden[field][both] - 1), axis=0).max() < 0.03
