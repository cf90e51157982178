import subprocess
import sys

import numpy as np
import pytest
from scipy import signal

from tractd import demo
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import HOP_SAMPLES, RATE
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Guess, Person, Turn
from tractd.models.speakers import EnrolledEmbeddings, Identifier, Utterance
from tractd.models.speakers.embedder import load_embedder
from tractd.models.speakers.embeddings import KEY, MEMORY_SECONDS, SECONDS

HEADSET = signal.ellip(6, 1, 60, (280, 3500), "bandpass", fs=RATE, output="sos")


@pytest.fixture(scope="session")
def embedder(embedder_file):
    return load_embedder(embedder_file)


@pytest.fixture(scope="session")
def enrol(system, embedder):
    """The shared people of both models, from {name: samples}."""

    def make(recordings):
        people, embeddings = system.enrolled(), EnrolledEmbeddings(embedder)
        for name, samples in recordings.items():
            frames = frames_of(samples)
            people.update({name: Person([system.describe(frames)])})
            embeddings.set_people({name: Person([embedder.describe(frames, samples)])})
        return people, embeddings

    return make


@pytest.fixture(scope="session")
def household(enrol):
    return enrol({path.parent.name: read_mono(path, 60)[: 5 * RATE] for path in demo.VOICES.glob("*/*.flac")})


def stream(identifier, samples, cuts=()):
    """The events, with samples given no sooner than their frames need them."""
    events, given = [], 0
    for frames in np.split(frames_of(samples), cuts):
        needed = (int(frames["index"][-1]) + 3) * HOP_SAMPLES if len(frames) else given
        identifier.samples.append(given, samples[given:needed])
        events, given = events + identifier.push(frames), needed
    return events + identifier.flush()


def verdict(system, household, samples):
    utterance = Utterance(system, *household)
    utterance.samples.append(0, samples)
    utterance.push(frames_of(samples))
    return utterance.finish()


def test_a_conversation_is_named_and_learned_the_same_however_it_is_cut(system, household, lines, script):
    samples = np.concatenate(lines[:4])
    whole, pieced = (Identifier(system, household[0].copy(), household[1].copy()) for _ in range(2))
    expected = stream(whole, samples)
    found = stream(pieced, samples, np.sort(np.random.default_rng(0).integers(len(samples) // HOP_SAMPLES, size=150)))
    turns = [event for event in expected if isinstance(event, Turn)]
    assert [(turn.name, turn.teaches) for turn in turns] == [(line["name"], line["name"]) for line in script[:4]]
    assert [turn.voice for turn in turns] == [None, None, 1, None]
    assert [(*event[:3], event.name, event.voice) for event in found] == [
        (*event[:3], event.name, event.voice) for event in expected
    ]
    assert [event.confidence for event in found] == pytest.approx([event.confidence for event in expected], abs=1e-3)
    assert set(whole.take_learned()) == {"John", "Linda"}
    assert household[1].take_learned() == {}


@pytest.mark.parametrize("enrolled_on_headset", [False, True])
def test_a_headset_is_not_taken_for_a_voice(system, enrol, speech_data, enrolled_on_headset):
    def headset(samples):
        return signal.sosfilt(HEADSET, samples).astype(np.float32)

    recordings = [audio_files(folder)[-1] for folder in sorted((speech_data / "speakers").iterdir())[:7]]
    clips = {path.parent.name: np.split(read_mono(path, 60)[: 8 * RATE], 2) for path in recordings}
    members = list(clips)[:3]
    household = enrol({name: headset(clips[name][0]) if enrolled_on_headset else clips[name][0] for name in members})
    assert [verdict(system, household, headset(clip)).name for _, clip in clips.values()] == [*members, *[None] * 4]


def test_someone_not_yet_embedded_and_speech_without_samples_are_left_to_the_gmms(system, household, embedder, lines):
    people, frames = household[0], frames_of(lines[0])
    alone = Identifier(system, people).identify([frames])
    assert alone.name == "Linda"
    assert verdict(system, (people, EnrolledEmbeddings(embedder)), lines[0]) == alone
    assert Identifier(system, *household).identify([frames]) == alone
    assert verdict(system, household, lines[0]).scores != alone.scores


def test_the_level_hardly_moves_the_score(system, household, lines):
    loud, faint = (verdict(system, household, np.float32(gain) * lines[1]) for gain in (1, 0.03))
    assert loud.name == faint.name == "John"
    assert faint.scores[0][1] == pytest.approx(loud.scores[0][1], rel=0.1)


def test_noises_that_are_taken_for_speech_are_not_named(system, household, speech_data):
    for path in audio_files(speech_data / "noise")[::3]:
        samples, identifier = read_mono(path, 60)[:RATE], Identifier(system, *household, adapt=False)
        frames = frames_of(samples)
        frames["speech"] = True
        identifier.samples.append(0, samples)
        assert identifier.identify([frames]).name is None


def test_silence_gives_no_verdict(system, household):
    assert verdict(system, household, np.zeros(RATE, np.float32)) == Guess(0, False, None, 0, [])


def test_what_is_learned_is_bounded_and_valid(embedder, household):
    embeddings = household[1].copy()
    for _ in range(100):
        embeddings.learn("John", embeddings.models(["John"], learned=False)[0, 0])
    learned = embeddings.take_learned()["John"]
    embedder.check([], learned)
    assert learned[KEY][:, SECONDS].max() == pytest.approx(MEMORY_SECONDS)


@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a * np.nan, lambda a: -a, lambda a: a.astype(str)])
def test_damaged_embeddings_are_refused(embedder, household, damage):
    with pytest.raises(TractdError, match="a stored voice has"):
        embedder.check([{KEY: damage(household[1].models(["John"])[0])}], None)


def test_a_missing_cut_or_wrong_file_is_named_as_such(embedder_file, tmp_path):
    from onnxruntime.datasets import get_example

    content = embedder_file.read_bytes()
    (tmp_path / "cut").write_bytes(content[: len(content) // 2])
    (tmp_path / "empty").touch()
    for path, words in [
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "cut", "cut short"),
        (tmp_path / "empty", "cut short"),
        (type(tmp_path)(get_example("sigmoid.onnx")), "is not the CAM"),
    ]:
        with pytest.raises(TractdError, match=words):
            load_embedder(path)


def test_onnxruntime_is_imported_only_to_load_a_model_and_leaves_no_telemetry(embedder_file, tmp_path):
    code = f"""
import pathlib, sys
from tractd.models.speakers.embedder import load_embedder
assert "onnxruntime" not in sys.modules
load_embedder(pathlib.Path({str(embedder_file)!r}))
"""
    root = str(demo.SCRIPT.parents[2])
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path), "PYTHONPATH": root}, check=True)
    assert list(tmp_path.iterdir()) == []  # with telemetry on, it keeps a device number and a queue of events there
