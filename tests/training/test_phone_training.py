from importlib.util import find_spec

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import tractd
from tests.dsp.sounds import VOWELS, noise, speech, vowel
from tractd.cli.training import train
from tractd.dsp.frontend import frames_of
from tractd.dsp.phones import INDEX, PHONES
from tractd.errors import TractdError
from tractd.models.phone_weights import load_phone_weights, save_phone_weights
from tractd.training.phone_corpus import UNKNOWN, log_energies, read_corpus
from tractd.training.phone_scenes import SCENE_FRAMES, Scenes

SECONDS = 0.3
# The hiss is called /m/, so that only a network that has learned from these labels can agree with them.
SOUNDS = {
    "iː": vowel(VOWELS["i"], seconds=SECONDS),
    "ˈɑ": vowel(VOWELS["a"], seconds=SECONDS),
    "m": np.diff(noise(SECONDS, -25), prepend=0),
    "": noise(SECONDS, -70),
}


def write(path, labels, tiers=("words", "phones"), shift=0.0):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.concatenate([SOUNDS.get(label, SOUNDS["iː"]) for label in labels]), 16000)
    grid, end = textgrid.Textgrid(), len(labels) * SECONDS + shift
    for tier in tiers:
        said = [(n * SECONDS + shift, (n + 1) * SECONDS + shift, label) for n, label in enumerate(labels) if label]
        grid.addTier(textgrid.IntervalTier(tier, said if tier != "words" else [(0, end, "hello")], 0, end))
    if tiers:
        grid.save(str(path.with_suffix(".TextGrid")), "long_textgrid", True)


def read(folder):
    return read_corpus(folder, lambda *_: None)


@pytest.fixture
def corpus(tmp_path):
    for n in range(4):
        labels = np.random.default_rng(n).permutation(list(SOUNDS) * 4)
        write(tmp_path / "corpus" / f"{n}.wav", labels, ("words", "phones") if n else ())
    return tmp_path / "corpus"


def test_a_recording_is_cut_into_phones_from_end_to_end(tmp_path):
    write(tmp_path / "ann" / "one.wav", ["", "iː", "spn", "m", ""], ("words", "Ann - phones"))
    (one,), bare = read(tmp_path)
    assert list(one.phones) == [INDEX["SIL"], INDEX["IY"], UNKNOWN, INDEX["M"], INDEX["SIL"]] and not bare
    assert list(one.bounds) == [4800 * n for n in range(6)]
    assert list(one.cut(5000, 10000).bounds) == [0, 4600, 5000]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["iː", "qx7"], {}, r"a\.TextGrid has the label 'qx7' at 0\.30 s"),
        (["iː"], {"tiers": ("words", "syllables")}, "call the one with the phones 'phones'"),
        (["iː"], {"shift": 2.0}, r"go on after a\.wav ends"),
        (["iː"], {"tiers": ()}, "no recording in .* has aligned phones"),
    ],
)
def test_a_corpus_that_cannot_teach_is_refused_with_the_cause(tmp_path, labels, options, cause):
    write(tmp_path / "a.wav", labels, **options)
    with pytest.raises(TractdError, match=cause):
        read(tmp_path)


def test_scenes_keep_labels_on_their_sounds_at_any_speed_and_in_any_room(corpus):
    scenes = Scenes(read(corpus)[0], [noise(1, -20)], np.random.default_rng(0), bank=4)
    drawn = [scenes.draw() for _ in range(15)]
    logs, phones, _ = (np.concatenate(part) for part in zip(*drawn, strict=True))
    assert len(logs) == len(phones) == 15 * SCENE_FRAMES and np.isfinite(logs).all()
    assert {PHONES[n] for n in phones} == {"IY", "AA", "M", "SIL", "NOISE"}
    tilt = logs[:, 50:60].mean(axis=1) - logs[:, 10:20].mean(axis=1)
    assert np.median(tilt[phones == INDEX["M"]]) > np.percentile(tilt[phones == INDEX["AA"]], 90)


@pytest.mark.parametrize("weights", [np.zeros(3), np.zeros(1, [("matrices", np.int8, 5)])])
def test_a_damaged_network_is_refused(tmp_path, weights):
    save_phone_weights(tmp_path / "phones.npz", weights)
    with pytest.raises(TractdError, match="damaged"):
        load_phone_weights(tmp_path / "phones.npz")


def test_without_pytorch_training_says_what_to_install(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "importlib.util.find_spec", lambda name, found=find_spec: None if name == "torch" else found(name)
    )
    with pytest.raises(TractdError, match="pip install torch"):
        train(corpus, tmp_path)


@pytest.mark.needs("torch")
def test_the_front_end_runs_the_network_that_was_trained():
    import torch

    from tractd.training.phone_network import Network, inputs_of

    network, samples = Network(), speech().astype(np.float32)
    with torch.no_grad():
        network.exit.weight *= 5
        now, ahead, second_part, behind = (
            out[0] for out in network(torch.tensor(inputs_of(log_energies(samples)))[None])
        )
    frames = frames_of(samples, network.quantised())[: len(now)]
    for name, logits in (("phones", now), ("phones_ahead", ahead), ("phones_behind", behind)):
        np.testing.assert_allclose(frames[name], logits.softmax(-1), atol=0.03)
    np.testing.assert_allclose(frames["second_part"], second_part[:, 0].sigmoid(), atol=0.03)
    assert frames["phones"].max() > 0.5


@pytest.mark.needs("torch")
def test_a_users_network_learns_their_labels_and_is_used(box, corpus, tmp_path, monkeypatch, capsys):
    for name, value in {"BATCH_SCENES": 3, "FRESH_SCENES": 1, "POOL_SCENES": 20}.items():
        monkeypatch.setattr(f"tractd.training.phone_network.{name}", value)
    monkeypatch.setattr("tractd.training.phone_training.BANK", 4)
    train(corpus, tmp_path, steps=40)
    assert "in 1 held-out recordings" in capsys.readouterr().out
    sound = np.concatenate([SOUNDS[label] for label in ("", "ˈɑ", "m", "")])
    theirs, bundled = tractd.analyze(sound, phones=tmp_path / "phones.npz"), tractd.analyze(sound)
    assert theirs.visemes["aa"][40:55].mean() > 0.5 and theirs.visemes["PP"][70:85].mean() > 0.5
    assert bundled.visemes["PP"][70:85].mean() < 0.1 and theirs.about["phones"] != bundled.about["phones"]
