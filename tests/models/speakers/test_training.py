import numpy as np
import pytest
import soundfile

from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.archive import fingerprint
from tractd.models.contracts import Person
from tractd.models.speakers import load_system, training
from tractd.training.augmentation import mix


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, lines):
    """Six synthetic voices, made of three by playing them at two speeds, and some things that are not voices."""
    folder = tmp_path_factory.mktemp("corpus")
    for number, rate in enumerate([14000] * 3 + [17000] * 3):
        (folder / f"voice {number}").mkdir()
        for half, samples in enumerate(np.array_split(np.resize(lines[number % 3], 5 * RATE), 2)):
            soundfile.write(folder / f"voice {number}" / f"{half}.wav", samples, rate)
    (folder / "silent").mkdir()
    soundfile.write(folder / "silent" / "1.wav", np.zeros(5 * RATE), RATE)
    (folder / "empty").mkdir()
    (folder / "notes.txt").touch()
    return folder


def test_a_trained_model_repeats_works_and_takes_over_old_learning(
    corpus, tmp_path, monkeypatch, identifier_of, people, play, enrolments, lines
):
    for name, value in {"COMPONENTS": 16, "COARSE_COMPONENTS": 4, "EM_STEPS": 3}.items():
        monkeypatch.setattr(training, name, value)
    steps = []
    for name in ("one.npz", "again.npz"):
        training.train_background(corpus, tmp_path / name, 7, lambda *step: steps.append(step))
    assert fingerprint(tmp_path / "one.npz") == fingerprint(tmp_path / "again.npz")
    assert steps[-1][1] == steps[-1][2]

    for method in ("paper-index", "paper-distance", "default"):
        system = load_system(tmp_path / "one.npz", method)
        enrolled = {name: Person([system.describe(frames)]) for name, frames in enrolments.items()}
        identifier = identifier_of(enrolled, system)
        assert [identifier.identify([frames_of(line)]).scores[0][0] for line in lines[3:]] == ["Linda", "John"]

    bundled, heard = identifier_of(people), frames_of(lines[3])
    play(bundled, heard)
    before = identifier.identify([heard]).scores[0][1]
    identifier.set_people({"Linda": enrolled["Linda"]._replace(learned=bundled.take_learned()["Linda"])})
    assert identifier.identify([heard]).scores[0][1] > before


@pytest.mark.parametrize(("folder", "message"), [("missing", "not a folder"), ("silent", "0 usable speakers")])
def test_an_unusable_corpus_is_refused(corpus, tmp_path, folder, message):
    with pytest.raises(TractdError, match=message):
        training.train_background(corpus / folder, tmp_path / "model.npz", 0, lambda *_: None)
    assert not any(tmp_path.iterdir())


def test_main_axes_agree_with_an_exact_decomposition():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(500, 80)) * 0.8 ** np.arange(80)).astype(np.float32)
    axes, variances, total = training.main_axes(lambda: np.array_split(rows, 7), 80, 5, rng)
    _, roots, exact = np.linalg.svd(rows, full_matrices=False)
    np.testing.assert_allclose(np.abs(axes @ exact[:5].T), np.eye(5), atol=1e-3)
    np.testing.assert_allclose([*variances, total], [*roots[:5] ** 2 / 500, (roots**2).sum() / 500], rtol=1e-3)


def test_mixing_sets_the_ratio(lines):
    added = mix(lines[0], lines[1][:RATE], 20) - lines[0]
    assert lines[0].std() / added.std() == pytest.approx(10, rel=1e-3)
