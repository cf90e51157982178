import numpy as np
import pytest

from tractd.errors import TractdError
from tractd.models.speakers import backend, load_system
from tractd.models.speakers.bands import Band
from tractd.training import speaker_trials
from tractd.training.speaker_backend import fit, train_backend, trials_of
from tractd.training.speaker_corpus import speaker_folders


def test_the_fit_gives_log_likelihood_ratios_whatever_the_share_of_matches():
    """For unit Gaussians at ±1 the ratio is 2x. The inputs are scaled and shifted, which the first layer must undo."""
    rng = np.random.default_rng(0)
    same = rng.random(40_000) < 0.3
    inputs = (50 + 10 * rng.normal(2.0 * same - 1))[:, None].astype(np.float32)
    hidden, output = fit([(inputs, same)], 800, rng, lambda *_: None)
    x = np.array([0.0, 0.5, 1.0, 1.5])
    found = np.maximum((50 + 10 * x[:, None]) @ hidden[:-1] + hidden[-1], 0) @ output[:-1] + output[-1]
    np.testing.assert_allclose(found[:, 0], 2 * x, atol=0.3)


@pytest.mark.parametrize("band", Band)
def test_the_bundled_back_end_tells_apart_the_trials_that_training_makes(speech_data, band):
    rng = np.random.default_rng(0)
    voices = speaker_trials.read_voices(speaker_folders(speech_data / "speakers")[:12])
    voices[True] = [clips[:3] for clips in voices[True]]
    group = next(speaker_trials.groups(voices, band, rng))
    inputs, same = map(np.concatenate, zip(*trials_of(group, load_system().spaces[band], band, rng), strict=True))
    odds = backend.log_odds(band, inputs)
    assert np.median(odds[same]) > 1 > -1 > np.median(odds[~same])


def test_too_few_speakers_are_refused(tmp_path):
    (tmp_path / "one").mkdir()
    with pytest.raises(TractdError, match="at least 24 speakers"):
        train_backend(tmp_path, tmp_path / "out.npz", 0, lambda *_: None)
