import shutil

import numpy as np
import pytest
import soundfile

from tractd.dsp.frames import centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.archive import BUNDLED, load_model, save_model
from tractd.models.articulation import Mapper, dtw, load_reference, tract
from tractd.models.articulation.synthesis import synthesise
from tractd.models.contracts import Person, Turn
from tractd.training.articulatory_corpus import read_corpus
from tractd.training.tract_reference import train_own_reference

RATE, OFFSET, SECONDS = 250, 0.1, 2.0
CHANNELS = ("jaw", "tongue_body", "lip_aperture")


def shapes_of(sentence):
    return np.random.default_rng(sentence).permutation(list(tract.VOWELS.values()))


def track_at(sentence, shares):
    return np.column_stack([np.interp(shares, np.linspace(0, 1, 10), column) for column in shapes_of(sentence).T])


def reading(sentence, size=0.6, seconds=2.4):
    return frames_of(synthesise(shapes_of(sentence), seconds, size))


def train(folder, **changes):
    options = {"track_rate": RATE, "offset_seconds": OFFSET, "channels": CHANNELS, "progress": lambda *_: None}
    return train_own_reference(folder, folder / "reference.npz", **options | changes)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for sentence in range(10):
        soundfile.write(folder / f"s{sentence}.wav", synthesise(shapes_of(sentence), SECONDS), 16000)
        track = track_at(sentence, np.arange(OFFSET, SECONDS, 1 / RATE) / SECONDS)
        track[100:105, 0] = track[200:240, 1] = np.nan
        np.savetxt(folder / f"s{sentence}.csv", track, "%.3f", ",", header=",".join(tract.PARAMS))
    (folder / "s0.txt").write_text("The first\nsentence.\n")
    return folder, train(folder)


@pytest.fixture
def own(corpus):
    return load_reference(corpus[0] / "reference.npz")


def test_the_report_is_on_held_out_sentences_and_the_offset_counts(corpus, tmp_path):
    folder, report = corpus
    assert report.channels == list(CHANNELS) and report.sentences == 2 and "tongue_body" in str(report)
    assert min(report.r) > 0.9 and max(report.rmse) < 0.4
    with pytest.raises(TractdError, match="--offset"):
        train(shutil.copytree(folder, tmp_path / "copy"), offset_seconds=0)
    first = read_corpus(folder, RATE, OFFSET, ["tongue_body"], lambda *_: None)[1][0]
    assert first.track[50] == pytest.approx(track_at(0, [centre_seconds(50) / SECONDS])[0, 1], abs=0.01)


def test_it_is_served_under_its_own_names_however_the_audio_is_cut(own, speech):
    frames = speech.join(speech.pause(0.5), reading(20, 1.0), speech.pause(1.0), reading(21, 1.0))
    whole, mapper = Mapper(own).push(frames), Mapper(own)
    assert own.channels == CHANNELS and whole.measures is None and own.prompts[0] == ("s0", "The first sentence.")
    pieces = np.split(frames, np.sort(np.random.default_rng(0).integers(len(frames), size=200)))
    assert np.allclose(np.vstack([mapper.push(piece).params for piece in pieces]), whole.params)


def test_another_speaker_adapts_by_reading_the_same_sentences(own):
    def error(given):
        mapper, frames = Mapper(own, adapt=False, speaker="them"), reading(20)
        mapper.set_people({"them": Person(given)})
        truth = track_at(20, np.linspace(0, 1, len(frames)))[:, [0, 1, 4]]
        return np.sqrt(np.mean((mapper.push(frames).params - truth)[10:] ** 2))

    readings = {f"s{sentence}": reading(sentence) for sentence in range(4)}
    aligned = [own.describe(frames, key) for key, frames in readings.items()]
    own.check(aligned, None)
    assert error(aligned) < 0.6 * error([own.describe(frames, None) for frames in readings.values()])
    with pytest.raises(TractdError, match="at its pace"):
        own.describe(readings["s0"][:60], "s0")
    with pytest.raises(TractdError, match="does not sound like"):
        own.describe(reading(20), "s0")


def test_learning_carries_over_from_one_reference_to_another(own, reference, speech):
    mapper = Mapper(own, speaker="them")
    mapper.push(speech.babble("woman"))
    mapper.push_event(Turn(0, 0, 400, None, 0, teaches="them"))
    mapper.flush()
    other = Mapper(reference, speaker="them")
    other.set_people({"them": Person([], mapper.take_learned()["them"])})
    assert other.push(speech.pause(0.5)).scale[0] == pytest.approx(1.17, abs=0.04)


@pytest.mark.parametrize(
    ("damage", "options", "cause"),
    [
        (lambda folder: None, {"track_rate": 100}, "check --track-rate"),
        (lambda folder: None, {"track_rate": np.nan}, "track rate must"),
        (lambda folder: None, {"channels": ["velum"]}, "'velum'"),
        (lambda folder: (folder / "s0.csv").unlink(), {}, "s0.wav has no track"),
        (lambda folder: [path.unlink() for path in folder.glob("s[1-9].*")], {}, "one recording"),
        (lambda folder: [path.unlink() for path in folder.glob("s[2-9].*")], {}, "too little speech"),
        (lambda folder: [path.unlink() for path in folder.glob("*.wav")], {}, "no recordings"),
    ],
)
def test_a_bad_corpus_is_refused_with_the_cause(corpus, tmp_path, damage, options, cause):
    folder = shutil.copytree(corpus[0], tmp_path / "copy")
    damage(folder)
    with pytest.raises(TractdError, match=cause):
        train(folder, **options)


def test_dtw_finds_a_known_warping():
    target = np.random.default_rng(0).normal(size=(90, 3))
    places = np.cumsum(np.r_[0, np.random.default_rng(1).integers(0, 3, 200)]).clip(max=89)
    path, cost = dtw.align(target[places], target)
    assert list(path) == list(places) and cost < 0.1


@pytest.mark.parametrize("damage", [lambda array: array[1:], lambda array: array[..., :1] * np.nan, None])
def test_a_damaged_model_file_is_refused_before_it_reaches_the_kernel(corpus, tmp_path, damage):
    for path in (corpus[0] / "reference.npz", BUNDLED / "reference.npz"):
        arrays = load_model(path, "articulation")
        for key in arrays.keys() & {"projection", "rest", "rest_variance", "joint_means", "joint_covariances"}:
            others = {name: array for name, array in arrays.items() if name != key}
            save_model(tmp_path / "bad.npz", "articulation", others | ({key: damage(arrays[key])} if damage else {}))
            with pytest.raises(TractdError):
                load_reference(tmp_path / "bad.npz")
