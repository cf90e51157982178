from itertools import groupby, pairwise, product

import numpy as np
import pytest

from tests.harness import RATE, line
from tractd.analysis import Samples
from tractd.analysis.lip_sync import mouth_cues, viseme_curves
from tractd.analysis.lip_sync.decoding import best_path
from tractd.dsp.audiofile import read_mono
from tractd.dsp.phones import VISEMES
from tractd.errors import TractdError
from tractd.text.textgrid import read_tier, textgrid_of


def sound(samples):
    return Samples(np.asarray(samples, np.float32)[:, None], RATE)


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    expected, costs = rng.random((8, 3)), rng.random((3, 3)) * (1 - np.eye(3))
    least = rng.integers(1, 4)

    def earnings(path):
        if min(len(list(run)) for _, run in groupby(path)) < least:
            return -np.inf
        return expected[range(8), path].sum() - sum(costs[pair] for pair in pairwise([0, *path]))

    best = max(map(earnings, product(range(3), repeat=8)))
    assert earnings(tuple(best_path(expected, costs, least, 0))) == pytest.approx(best)


@pytest.mark.parametrize(("extended", "rate", "shortest"), [("GHX", 24, 0.05), ("", 60, 0.05), ("xg", 12, 0.09)])
def test_cues_cover_the_recording_with_the_shapes_that_are_drawn(extended, rate, shortest):
    samples = np.pad(line(0), RATE)
    cues = mouth_cues(sound(samples), extended, rate)
    assert (cues[0].start, cues[-1].end) == (0, len(samples) // 160 / 100)
    assert all(one.end == other.start and one.shape != other.shape for one, other in pairwise(cues))
    assert min(end - start for start, end, _ in cues) > shortest - 1e-9
    assert set("ABC") <= {cue.shape for cue in cues} <= set("ABCDEF" + extended.upper())
    assert cues[0].shape == cues[-1].shape == ("X" if extended else "A")
    assert cues[0].end > 0.95 - shortest  # a first shape may begin early, to last its frame


@pytest.mark.parametrize("samples", [0, 100, 500, 3 * RATE])
def test_silence_and_steady_noise_leave_the_mouth_at_rest(samples):
    for level in (0, 0.05):
        quiet = sound(np.random.default_rng(0).normal(0, level, samples))
        assert mouth_cues(quiet) == [(0, samples // 160 / 100, "X")]
        np.testing.assert_allclose(viseme_curves(quiet, 30)[:, VISEMES.index("sil")], 1)


@pytest.mark.parametrize("rate", [23.976, 60, 240])
def test_curves_sum_to_one_and_close_the_lips_fully_at_any_rate(rate):
    curves = viseme_curves(sound(line(0)), rate)
    assert len(curves) == pytest.approx(rate * len(line(0)) / RATE, abs=1 + rate / 100)
    np.testing.assert_allclose(curves.sum(axis=1), 1)
    assert curves.min() >= 0
    assert curves[:, VISEMES.index("PP")].max() > 0.99


@pytest.mark.parametrize("options", [{"extended_shapes": "GZ"}, {"frame_rate": 0}, {"frame_rate": float("nan")}])
def test_impossible_options_are_refused(options):
    with pytest.raises(TractdError):
        mouth_cues(sound([0]), **options)


def test_real_lips(speech_data):
    shown = []
    for path in sorted((speech_data / "timit").glob("*.flac"))[::2]:
        starts, _, shapes = zip(*mouth_cues(sound(read_mono(path, 60))), strict=True)
        for start, end, label in read_tier(textgrid_of(path), "phones"):
            shown.append((label, shapes[np.searchsorted(starts, (start + end) / 2) - 1]))

    def share(labels, shapes):
        return np.mean([shape in shapes for label, shape in shown if label in labels.split()])

    assert share("pcl bcl m", "A") > 0.8
    assert share("f v", "G") > 0.65
    assert share("uw ow w", "EF") > 0.7
    assert share("iy ih ey eh ae aa ah ao ow uw er ay", "A") < 0.03
