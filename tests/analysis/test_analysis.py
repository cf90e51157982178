import numpy as np
import pytest
import soxr

import tractd
from tests.harness import RATE, SCRIPT, conversation, line
from tractd import demo
from tractd.analysis import Analyser, Samples
from tractd.config.settings import load_settings


def test_a_file_gives_arrays_and_turns(home):
    before = home.store.read_bytes()
    found = tractd.analyze(demo.CONVERSATION)
    assert [turn.name for turn in found.turns] == [said["name"] for said in SCRIPT]
    for turn, said in zip(found.turns, SCRIPT, strict=True):
        assert (turn.start, turn.end) == pytest.approx((said["start"], said["end"]), abs=0.6)
    assert found.formants.shape == (len(found.t), 4)
    assert np.isfinite(found.formants[:, 0]).tolist() == found.voiced.tolist()
    assert set(found.state) == {"tracked", "held", "rest"}
    assert found.params["jaw"].shape == found.measures["lip_height"].shape == found.t.shape
    assert home.store.read_bytes() == before


def test_integers_and_floats_are_the_same_sound(box):
    floats = tractd.analyze(line(0))
    integers = tractd.analyze(np.round(line(0) * 32768).astype(np.int16))
    np.testing.assert_allclose(integers.mfcc, floats.mfcc, atol=1e-6)


@pytest.mark.parametrize("samples", [np.zeros((2, 99_999)), np.zeros((2, 2, 2)), np.array(["a"]), [1, 2]])
def test_what_is_not_sound_is_refused(box, samples):
    with pytest.raises(tractd.TractdError):
        tractd.analyze(samples)


@pytest.mark.parametrize("length", [0, 1, 400])
@pytest.mark.parametrize("two_pass", [False, True])
def test_almost_no_sound(home, length, two_pass):
    found = tractd.analyze(np.zeros(length), two_pass=two_pass)
    assert (len(found.t), found.turns) == (min(length, 1), [])


def test_the_size_of_the_blocks_makes_no_difference(home, monkeypatch):
    whole = tractd.analyze(conversation())
    monkeypatch.setattr("tractd.dsp.audiofile.BLOCK_SECONDS", 1)
    pieces = tractd.analyze(conversation())
    assert [turn[:3] for turn in pieces.turns] == [turn[:3] for turn in whole.turns]
    np.testing.assert_allclose(list(pieces.params.values()), list(whole.params.values()), atol=1e-3)


def test_after_two_passes_a_word_does_not_depend_on_its_place(box):
    word, talk = box.write("a/word.wav", line(2)[:RATE]), box.write("a/talk.wav", line(2))
    again = box.write("b/word.wav", line(2)[:RATE])

    def shapes(*arguments):
        messages = [m for m in box.json("analyze", *arguments) if m["topic"] == "articulation"]
        return [[m["params"] for m in messages if m["stream"] == str(path)] for path in (word, again)]

    first, last = shapes(word, talk, again, "--two-pass")
    assert first == last == shapes(talk, again, word, "--two-pass")[0]
    assert first != shapes(word)[0]


def ordinary_recordings():
    voice, t = line(1), np.arange(len(line(1))) / RATE
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(voice))
    yield "loud DC and hum.wav", voice + 0.3 + 0.02 * np.sin(2 * np.pi * 50 * t), RATE, {}
    yield "quiet.WAV", voice / 31.6, RATE, {}
    yield "late.flac", np.concatenate([np.zeros(60 * RATE), voice]), RATE, {}
    yield "one of four.wav", np.column_stack([hiss, hiss, voice, hiss]), RATE, {"format": "WAVEX"}
    yield "opposite.aiff", np.column_stack([voice, -voice]), RATE, {}
    yield "eight bits.wav", voice * 1.9, RATE, {"subtype": "PCM_U8"}
    yield "é.ogg", soxr.resample(voice, RATE, 22050), 22050, {}
    yield "podcast.mp3", soxr.resample(voice, RATE, 44100), 44100, {}
    yield "studio.wav", soxr.resample(voice, RATE, 192000), 192000, {"subtype": "FLOAT"}


def test_ordinary_audio_gives_the_same_speaker_and_formants(home):
    analyser = Analyser(load_settings())
    clean = np.nanmedian(analyser.analysis(Samples(line(1)[:, None], RATE)).formants[:, :3], axis=0)
    for name, samples, rate, options in ordinary_recordings():
        path = home.write(name, samples, rate, **options)
        assert analyser.identify(path).name == "John", name
        np.testing.assert_allclose(
            np.nanmedian(analyser.analysis(path).formants[:, :3], axis=0), clean, 0.05, err_msg=name
        )


def test_a_speaker_is_found_in_any_case(home):
    assert tractd.analyze(line(0)[:8000], speaker="linda").about["settings"]["speaker"] == "Linda"
