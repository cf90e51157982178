"""Several models on one store, and damage that must stay with its own person."""

import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tractd
from tests.harness import RATE, line
from tractd.config.settings import load_settings
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError, TractdWarning
from tractd.models.archive import BUNDLED
from tractd.models.selection import Models
from tractd.profiles import loading, updates
from tractd.profiles.serialisation import from_flac, to_flac
from tractd.profiles.stages import StageModel, stage_model
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Learn, Profile, Recording, SaveStatistics
from tractd.profiles.transfer import export_profile, import_profile

SMALL_BACKGROUND = Path(__file__).parents[1] / "released" / "0.1.0" / "background.npz"
LINDAS = "(SELECT id FROM people WHERE name = 'Linda')"


def execute(box, statement, *values):
    with closing(sqlite3.connect(box.store)) as db, db:
        return db.execute(statement, values).fetchall()


def named_model(fingerprint, stage="identifier"):
    """A model that takes any arrays, for seeing whose rows it is given."""
    return StageModel(stage, SimpleNamespace(fingerprint=fingerprint, check=lambda *_: None, describe=lambda *_: {}))


def learn(store, model, value):
    store.apply(Learn({store.entries()[0].token: model.learning({"value": np.array(value)})}))


def learned(store, model):
    return next(loading.load(store, model, store.entries(), frames_of)).person.learned


def test_two_models_keep_their_statistics_side_by_side(home):
    store = Store(home.store)
    bundled, small = (
        stage_model(Models(load_settings(background=path)), "identifier") for path in (None, SMALL_BACKGROUND)
    )
    for one in list(loading.load(store, small, store.entries(), frames_of)):
        store.apply(SaveStatistics(one.extracted))
    for model in (bundled, small):
        loaded = list(loading.load(store, model, store.entries(), lambda _: pytest.fail("extracted again")))
        assert [len(one.person.given) for one in loaded] == [1, 1]


def test_a_new_model_starts_from_the_newest_learning_and_then_keeps_its_own(home):
    store, (first, second, third) = Store(home.store), map(named_model, "abc")
    learn(store, first, 1)
    assert learned(store, second)["value"] == 1
    learn(store, second, 2)
    assert [learned(store, model)["value"] for model in (first, second, third)] == [1, 2, 2]
    learn(store, named_model("a", "embedder"), 3)
    assert learned(store, named_model("b", "embedder")) is None  # another embedder's vectors mean nothing to it
    for number in range(10):
        learn(store, named_model(number), number)
    assert len(store.profile("John").learning) == updates.KEPT_MODELS + 1


def test_replacing_the_model_file_under_a_running_daemon_makes_nobody_a_stranger(home):
    shutil.copyfile(BUNDLED / "speakers.npz", model := home.path / "model.npz")
    home.configure(f'background = "{model}"')
    daemon = home.daemon().play(np.concatenate([line(2), np.zeros(RATE), line(4), np.zeros(RATE)]), speed=3)
    daemon.heard.wait_for("turn", name="John")
    shutil.copyfile(SMALL_BACKGROUND, model)
    home.run("enroll", "Cori", home.write("cori.wav", line(2)))
    daemon.heard.wait_for("turn", name="Cori")
    daemon.heard.wait_for("turn", name="John")
    daemon.finish(signal.SIGTERM)


@pytest.mark.parametrize("junk", [b"\xc1junk", "text", 7])
def test_malformed_statistics_are_extracted_again(home, junk):
    execute(home, "UPDATE statistics SET arrays = ?", junk)
    assert [turn.name for turn in tractd.analyze(line(4)).turns] == ["John"]


def test_malformed_learning_is_reported_and_disables_nobody(home):
    execute(home, f"INSERT INTO learning VALUES (1, {LINDAS}, 'identifier', 'any', x'c1')")
    with pytest.warns(TractdWarning, match="Linda: what was learned"):
        turns = tractd.analyze(np.concatenate([line(3), np.zeros(RATE), line(4)])).turns
    assert [turn.name for turn in turns] == ["Linda", "John"]
    with pytest.warns(TractdWarning, match="learning is damaged"):
        export_profile(load_settings(), "Linda", home.path / "linda")
    import_profile(load_settings(), home.path / "linda", "Copy")


def test_a_damaged_recording_is_reported_and_left_out_of_an_export(home):
    store, settings = Store(home.store), load_settings()
    [whole] = store.profile("Linda").recordings
    store.apply(Add(Profile("Linda", [Recording(None, whole.flac[:-9000] + bytes(9000))])))
    daemon = home.daemon().play(line(4), speed=2)
    problems = daemon.heard.wait_for("status", lambda status: status["problems"])["problems"]
    assert "recording 3 is damaged" in problems[0] and "Linda" not in daemon.log
    daemon.heard.wait_for("speaker", name="John")
    daemon.finish(signal.SIGTERM)

    with pytest.warns(TractdWarning, match="1 of 2 stored recordings"):
        export_profile(settings, "Linda", home.path / "linda")
    import_profile(settings, home.path / "linda", "Copy")
    assert store.profile("Copy").recordings == [whole]

    execute(home, f"UPDATE recordings SET flac = 'text' WHERE person = {LINDAS}")
    with pytest.raises(TractdError, match="every stored recording"):
        export_profile(settings, "Linda", home.path / "nothing")
    assert not (home.path / "nothing").exists()


def test_no_damage_to_a_recording_passes_for_other_sound():
    rng, samples = np.random.default_rng(0), line(0)[:RATE]
    whole = to_flac(samples)
    np.testing.assert_allclose(from_flac(whole), samples, atol=2**-23)
    for place in rng.integers(200, len(whole), 40):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :]):
            with pytest.raises(TractdError):
                from_flac(damaged)
